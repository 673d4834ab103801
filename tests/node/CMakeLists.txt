add_library(node_contender MODULE contender.c)
target_link_libraries(node_contender PRIVATE sigwalk_internal pthread)

# Programs that export a version of V8, but nothing else of it.
foreach(major 12 99)
  add_executable(false_v8_${major} false_v8.c)
  target_compile_definitions(false_v8_${major} PRIVATE MAJOR=${major})
  set_target_properties(false_v8_${major} PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(node_contender false_v8_${major})
endforeach()

sigwalk_add_tests(node)
add_dependencies(node_tests node_contender node_oracle)
