add_executable(walk_bench EXCLUDE_FROM_ALL walk_bench.c walk_chains.S)
target_link_libraries(walk_bench PRIVATE sigwalk sigwalk_internal unwind dl)
