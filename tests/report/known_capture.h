/* A capture of "java -jar app.jar", pid 100, with samples of 10 ms that come 20 ms apart.
 *
 *   60  main 101, label request=login   App.main;App.parse (C2);HashMap.get (inlined, line 556)
 *   20  main 101                        App.main;App.parse (C1)
 *   15  worker 102                      Worker.run;Worker.walk;Worker.walk;HashMap.get (C2)
 *    5  worker 102                      [truncated:no_cfi];itable stub
 *
 * With wall time, 50 samples of the worker off the CPU in Worker.run follow. */
#ifndef KNOWN_CAPTURE_H
#define KNOWN_CAPTURE_H

#include <stdbool.h>

struct known_capture {
    bool with_wall_time;
    const char *odd_text; /* if set, also the command, a thread, a note and the stub's name */
};

/* Writes sigwalk.data in scratch_dir(). */
void write_known_capture(struct known_capture how);

#endif
