/* Running the tests' own Java programs, on the JDK under test. */
#ifndef PROGRAMS_H
#define PROGRAMS_H

#include "../hotspot/java.h"

/* A java command whose class path has tests/AREA/programs, compiled. */
const char *java_with_programs(const char *area);

/* Shell text that starts `command` as $pid and waits for its first line of output. It has to end
 * when its input does, which is when the shell ends or runs STOP_SERVER. */
const char *start_server(const char *command);
#define STOP_SERVER "exec 9>&-; wait $pid; cat <&8 >server.out; "

#endif
