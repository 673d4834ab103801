# Each file is a program, built as an embedder would build it: with the public headers alone.
file(GLOB examples CONFIGURE_DEPENDS *.c)
if(NOT TARGET sigwalk_reader)
  list(FILTER examples EXCLUDE REGEX "/(reading|naming)\\.c$")
endif()
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name}_example ${source})
  target_link_libraries(${name}_example PRIVATE pthread
    $<IF:$<STREQUAL:${name},reading>,sigwalk_reader,sigwalk> $<$<STREQUAL:${name},naming>:sigwalk_reader>)
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(tiny_vm_example tiny_vm/main.c tiny_vm/plugin.c tiny_vm/vm.c)
  target_link_libraries(tiny_vm_example PRIVATE sigwalk)
endif()
