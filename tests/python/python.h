/* The interpreter under test, as the start of a command. */
#ifndef PYTHON_H
#define PYTHON_H

#include "stacks.h"

#define PYTHON "${SIGWALK_TEST_PYTHON:-/usr/bin/python3} -B"
#define PROGRAMS "$SOURCE/stress/runtimes/python"

#endif
