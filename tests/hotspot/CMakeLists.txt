# The made-up VM, which the fuzzers use too.
add_library(fake_vm STATIC fake_vm.c fake_stack.c)
target_include_directories(fake_vm PUBLIC .)
target_link_libraries(fake_vm PUBLIC sigwalk_core)

sigwalk_add_tests(hotspot SOURCES fake_walk.c java.c LIBRARIES fake_vm m)

foreach(kind foreign unknown)
  add_library(${kind}_jvm MODULE foreign_jvm.c)
  set_target_properties(${kind}_jvm PROPERTIES OUTPUT_NAME jvm
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${kind})
  add_dependencies(hotspot_tests ${kind}_jvm)
endforeach()
target_compile_definitions(unknown_jvm PRIVATE WITH_TABLES)
