if(TARGET sigwalk_command)
  sigwalk_add_tests(cli LIBRARIES sigwalk_core)
  add_dependencies(cli_tests sigwalk_command)
endif()
