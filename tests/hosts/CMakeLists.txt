sigwalk_add_tests(hosts)
