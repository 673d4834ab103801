if(TARGET sigwalk_command)
  sigwalk_add_tests(capture LIBRARIES sigwalk_report sigwalk_core)
  add_dependencies(capture_tests sigwalk_command)
endif()
