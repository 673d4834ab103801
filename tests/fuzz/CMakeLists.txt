if(NOT TARGET fuzzers)
  return()
endif()

add_executable(toy_runtime toy_runtime.c)
target_link_libraries(toy_runtime PRIVATE sigwalk sigwalk_internal)

# The agent again, but with a walk loop that goes on when its output is full. The linker takes the
# first of two definitions.
set(walk_loop ${PROJECT_SOURCE_DIR}/src/walk/step/walk.c)
add_custom_command(OUTPUT unchecked_walk.c
  COMMAND sed "s/return SIGWALK_STOP_DEPTH_LIMIT;/{}/" ${walk_loop} > unchecked_walk.c
  DEPENDS ${walk_loop} VERBATIM)
add_library(unchecked_walk OBJECT ${CMAKE_CURRENT_BINARY_DIR}/unchecked_walk.c)
target_link_libraries(unchecked_walk PRIVATE sigwalk_source)
add_library(unchecked_agent MODULE $<TARGET_OBJECTS:unchecked_walk> $<TARGET_OBJECTS:sigwalk_agent>
  $<TARGET_OBJECTS:sigwalk_handler> $<TARGET_OBJECTS:sigwalk_host>)
target_link_libraries(unchecked_agent PRIVATE sigwalk_trace)
target_link_options(unchecked_agent PRIVATE LINKER:--allow-multiple-definition,-z,now)

sigwalk_add_tests(fuzz SOURCES ../hotspot/java.c)
target_include_directories(fuzz_tests PRIVATE ../hotspot)
add_dependencies(fuzz_tests toy_runtime unchecked_agent)

add_test(NAME fuzz.libfuzzer.short_run COMMAND ${PROJECT_SOURCE_DIR}/stress/fuzz/run.sh --short)
set_tests_properties(fuzz.libfuzzer.short_run PROPERTIES TIMEOUT 1800 COST 1000
  ENVIRONMENT "SIGWALK_SOURCE=${PROJECT_SOURCE_DIR};SIGWALK_BUILD=${PROJECT_BINARY_DIR}")
