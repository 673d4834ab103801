if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT CMAKE_CROSSCOMPILING)
  add_library(oracle SHARED shadow.c verdict.c)
  target_link_libraries(oracle PRIVATE sigwalk_core)
  target_link_options(oracle PRIVATE LINKER:-z,now,--gc-sections)
  # native.sh compiles these in many ways; this is for the linters.
  add_library(oracle_workload OBJECT EXCLUDE_FROM_ALL workload.cpp tableless.cpp)
endif()
