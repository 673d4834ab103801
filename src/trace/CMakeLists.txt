# Any JDK from 8 on will do: it gives jvmti.h, and compiles the probes that the agent carries.
find_program(SIGWALK_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin REQUIRED
  NO_CMAKE_FIND_ROOT_PATH)
file(REAL_PATH ${SIGWALK_JAVAC} javac)
cmake_path(SET jdk_headers NORMALIZE ${javac}/../../include)
add_library(sigwalk_jvmti INTERFACE)
target_include_directories(sigwalk_jvmti SYSTEM INTERFACE ${jdk_headers} ${jdk_headers}/linux)

file(GLOB probe_sources CONFIGURE_DEPENDS java/probes/*)
add_custom_command(OUTPUT probe_classes.c DEPENDS ${probe_sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DJAVAC=${javac} -DCLASSES=classes -DOUTPUT=probe_classes.c
    -P ${CMAKE_CURRENT_SOURCE_DIR}/java/probes/embed.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sigwalk_trace OBJECT ${sources} probe_classes.c)
target_link_libraries(sigwalk_trace PRIVATE sigwalk_source PUBLIC sigwalk_jvmti)
