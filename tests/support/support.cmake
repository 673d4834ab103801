find_package(GTest REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_library(test_support STATIC ${support_sources} ${CMAKE_CURRENT_LIST_DIR}/shim.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_LIST_DIR})
target_compile_definitions(test_support PUBLIC
  BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC sigwalk_internal PRIVATE GTest::gtest PkgConfig::PCRE2)

# sigwalk_add_tests(NAME [SOURCES file...] [LIBRARIES library...])
# Builds NAME_tests from the folder's *_test.c and the extra sources. CTest runs each test in a
# process of its own, as NAME.suite.test.
function(sigwalk_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 extra "" "" "SOURCES;LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS *_test.c)
  add_executable(${name}_tests ${sources} ${extra_SOURCES})
  target_link_libraries(${name}_tests PRIVATE test_support ${extra_LIBRARIES})
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endfunction()
