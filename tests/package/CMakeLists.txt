if(SIGWALK_TOOLS)
  sigwalk_add_tests(package)
endif()
