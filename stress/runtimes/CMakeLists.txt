add_library(python_oracle MODULE python/oracle.c)
target_link_libraries(python_oracle PRIVATE sigwalk_core)
# oracle_call() must keep a frame of its own.
target_compile_options(python_oracle PRIVATE -fno-optimize-sibling-calls)

add_library(node_oracle MODULE node/oracle.c)
target_link_libraries(node_oracle PRIVATE sigwalk_core)
