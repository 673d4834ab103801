# Each NAME_fuzzer.c is a target. In a build with SIGWALK_LIBFUZZER they link libFuzzer; in any
# other they replay the files that they are given.
if(NOT TARGET sigwalk_report OR NOT TARGET sigwalk_agent)
  return()
endif()
option(SIGWALK_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)
option(SIGWALK_COVERAGE "Count the lines of the handler's code that run" OFF)

if(SIGWALK_COVERAGE)
  target_compile_options(sigwalk_handler PRIVATE --coverage -fprofile-update=atomic)
endif()

# An archive, so that a target takes only what it calls.
add_library(fuzzed_code STATIC EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/src/fuzz/case_load.c $<TARGET_OBJECTS:sigwalk_trace>)
target_link_libraries(fuzzed_code PUBLIC sigwalk_report sigwalk_collector sigwalk_jvmti)

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE fuzzed_code)
  add_dependencies(fuzzers ${name})
  if(SIGWALK_LIBFUZZER)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE replay.c)
  endif()
endforeach()
target_link_options(capture_fuzzer PRIVATE LINKER:--wrap=binary_open)
target_link_options(outside_fuzzer PRIVATE
  LINKER:--wrap=pread,--wrap=proc_slurp,--wrap=process_open_file)
if(SIGWALK_LIBFUZZER)
  target_link_options(outside_fuzzer PRIVATE
    LINKER:--defsym=counters=__start___sancov_cntrs,--defsym=counters_end=__stop___sancov_cntrs)
endif()

add_library(snapshot_agent MODULE snapshot_agent.c)
target_link_libraries(snapshot_agent PRIVATE sigwalk_core)
