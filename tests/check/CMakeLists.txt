sigwalk_add_tests(check SOURCES ${PROJECT_SOURCE_DIR}/src/check/row.c)
