if(NOT SIGWALK_TOOLS)
  return()
endif()

add_executable(inlined_host inlined_host.c)
target_compile_options(inlined_host PRIVATE -O2 -g -fno-optimize-sibling-calls)
target_link_options(inlined_host PRIVATE LINKER:--build-id)

sigwalk_add_tests(report SOURCES known_capture.c LIBRARIES sigwalk_core)
