sigwalk_add_tests(go)
