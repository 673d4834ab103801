add_executable(real_hosts EXCLUDE_FROM_ALL real_hosts.c attached.c suites.c)
target_link_libraries(real_hosts PRIVATE test_support)
