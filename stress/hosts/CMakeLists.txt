# The Makefile can build the hosts with any compiler, with no need of this project's build.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(hosts ALL
    COMMAND make -s -j2 -C ${CMAKE_CURRENT_SOURCE_DIR} OUT=${PROJECT_BINARY_DIR}/tests/hosts VERBATIM)
endif()
