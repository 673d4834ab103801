if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  sigwalk_add_tests(x86_64 SOURCES ../hotspot/fake_walk.c LIBRARIES fake_vm)
endif()
