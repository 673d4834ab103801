sigwalk_add_tests(walk LIBRARIES sigwalk_core)
# Lazy binding takes more stack than the walker, whose use of it is measured.
target_link_options(walk_tests PRIVATE LINKER:-z,now)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(process)
  add_subdirectory(programs)
endif()
