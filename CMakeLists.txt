cmake_minimum_required(VERSION 3.22)
project(sigwalk VERSION 0.1.0 DESCRIPTION "Crash-safe sampling profiler" LANGUAGES C ASM)

option(SIGWALK_AGENT "Build the preload and JVM agent" ${PROJECT_IS_TOP_LEVEL})
option(SIGWALK_TOOLS "Build the command and the reading library" ${PROJECT_IS_TOP_LEVEL})
option(SIGWALK_TESTS "Build the tests and stress programs" OFF)
option(SIGWALK_WERROR "Treat warnings in the source as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(SIGWALK_ARCH_DIR ${PROJECT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR})
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT IS_DIRECTORY ${SIGWALK_ARCH_DIR})
  message(FATAL_ERROR "sigwalk has no back end for ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# What any code needs in order to include the project's internal headers.
add_library(sigwalk_internal INTERFACE)
target_include_directories(sigwalk_internal INTERFACE include src arch ${SIGWALK_ARCH_DIR})
target_compile_definitions(sigwalk_internal INTERFACE _GNU_SOURCE SIGWALK_VERSION="${PROJECT_VERSION}")

# The same, with the warnings that shipped source is held to.
add_library(sigwalk_source INTERFACE)
target_link_libraries(sigwalk_source INTERFACE sigwalk_internal)
target_compile_options(sigwalk_source INTERFACE
  -fvisibility=hidden -fasynchronous-unwind-tables -ffunction-sections -fdata-sections
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wconversion;-Wsign-conversion;-Wshadow;-Wvla;-Wformat=2>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wundef;-Wdouble-promotion>"
  $<$<BOOL:${SIGWALK_WERROR}>:-Werror>)

# Adds each folder that matches a pattern and has a build file.
function(sigwalk_add_folders)
  list(TRANSFORM ARGN APPEND /CMakeLists.txt)
  file(GLOB build_files CONFIGURE_DEPENDS ${ARGN})
  foreach(build_file IN LISTS build_files)
    get_filename_component(folder ${build_file} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_subdirectory(src)

if(SIGWALK_TESTS)
  enable_language(CXX)
  enable_testing()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>")
  include(tests/support/support.cmake)
  sigwalk_add_folders(stress/* docs/examples tests/*)
endif()
