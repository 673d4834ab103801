/* Running the tests' own Java programs, on the JDK under test. */
#ifndef PROGRAMS_H
#define PROGRAMS_H

#include "../hotspot/java.h"

/* A java command whose class path has tests/AREA/programs, compiled. */
const char *java_with_programs(const char *area);

#endif
