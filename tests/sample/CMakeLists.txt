if(NOT TARGET sigwalk_command)
  return()
endif()
sigwalk_add_tests(sample LIBRARIES sigwalk_core)
target_include_directories(sample_tests PRIVATE ${PROJECT_SOURCE_DIR}/stress/hosts)
target_compile_options(sample_tests PRIVATE -fno-optimize-sibling-calls)

# The sampler under ThreadSanitizer. The walker reads stacks as raw memory, so it is left plain.
file(GLOB raced CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/sample/*.c
  ${PROJECT_SOURCE_DIR}/src/sample/handler/*.c)
add_executable(sample_races races.c ${raced})
target_compile_options(sample_races PRIVATE -fsanitize=thread -O1)
target_link_options(sample_races PRIVATE -fsanitize=thread)
target_link_libraries(sample_races PRIVATE sigwalk_core)
