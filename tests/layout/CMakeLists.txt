sigwalk_add_tests(layout)
