sigwalk_add_tests(walk_programs)
add_dependencies(walk_programs_tests sigwalk sigwalk_static)
if(TARGET sigwalk_agent)
  add_dependencies(walk_programs_tests sigwalk_agent)
endif()
# The tests compile these in many ways; this is for the linters.
add_library(walk_programs OBJECT EXCLUDE_FROM_ALL differential.c layout.c unloading.c)
target_link_libraries(walk_programs PRIVATE sigwalk_internal)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tests/handler_objects
  CONTENT "$<JOIN:$<TARGET_OBJECTS:sigwalk_handler>,\n>\n")
