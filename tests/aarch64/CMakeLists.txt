# On another CPU these are never built, but the linters still need a command for them.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  sigwalk_add_tests(aarch64 LIBRARIES sigwalk_core)
  target_compile_options(aarch64_tests PRIVATE -mbranch-protection=standard)
else()
  file(GLOB sources *_test.c)
  add_library(aarch64_tests OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(aarch64_tests PRIVATE test_support)
endif()
