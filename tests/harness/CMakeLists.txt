sigwalk_add_tests(harness)
