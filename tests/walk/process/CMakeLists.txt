add_executable(stopped_child stopped_child.c)
target_link_libraries(stopped_child PRIVATE sigwalk_internal)
# The older kind of hash table, so that both kinds are read.
target_link_options(stopped_child PRIVATE -rdynamic LINKER:--hash-style=sysv)

sigwalk_add_tests(walk_process LIBRARIES sigwalk_core)
add_dependencies(walk_process_tests stopped_child)
target_compile_definitions(walk_process_tests PRIVATE STOPPED_CHILD="$<TARGET_FILE:stopped_child>")
