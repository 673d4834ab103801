add_executable(footprint_bench EXCLUDE_FROM_ALL footprint_bench.c)
target_link_libraries(footprint_bench PRIVATE sigwalk_internal pthread)

# Needed by slowdown.bench.sh.
add_library(forced_sigprof MODULE EXCLUDE_FROM_ALL forced_sigprof.c)
target_link_libraries(forced_sigprof PRIVATE sigwalk_internal rt)
