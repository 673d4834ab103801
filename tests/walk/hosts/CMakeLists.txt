sigwalk_add_tests(walk_hosts)
add_dependencies(walk_hosts_tests sigwalk sigwalk_agent sigwalk_command)
# The tests compile these in many ways; this is for the linters.
file(GLOB hosts CONFIGURE_DEPENDS programs/*.c)
add_library(walk_hosts OBJECT EXCLUDE_FROM_ALL ${hosts})
target_link_libraries(walk_hosts PRIVATE sigwalk_internal)
