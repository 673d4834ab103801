if(TARGET oracle)
  sigwalk_add_tests(oracle)
  add_dependencies(oracle_tests oracle)
endif()
