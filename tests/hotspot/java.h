/* The JDK under test: the one in $JAVA_HOME, else the system's. */
#ifndef JAVA_H
#define JAVA_H

#include "stacks.h"

const char *jdk_home(void);

/* Its feature version, such as 17. */
int jdk_version(void);

/* A command that runs a workload of stress/jvm, once its flags and name are added. */
const char *java_command(void);

/* Records a workload until it has had about `seconds` of CPU time, however busy the machine is,
 * and gives its collapsed stacks. */
const char *record_workload(const char *record_options, const char *flags, const char *name,
                            double seconds);

#endif
