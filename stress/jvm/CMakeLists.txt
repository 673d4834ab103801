# The oracles. The Makefile beside this builds the workloads, with the JDK under test.
if(NOT TARGET sigwalk_jvmti)
  return()
endif()

add_library(trace_oracle MODULE oracle/trace_oracle.c)
target_link_libraries(trace_oracle PRIVATE sigwalk_core sigwalk_jvmti)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(step_oracle MODULE oracle/step_oracle.c)
  target_link_libraries(step_oracle PRIVATE sigwalk_core sigwalk_jvmti)
endif()
