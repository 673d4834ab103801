if(SIGWALK_TOOLS)
  sigwalk_add_tests(libcs SOURCES ../memory/figures.c)
endif()
