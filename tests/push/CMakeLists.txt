if(TARGET sigwalk_command)
  sigwalk_add_tests(push LIBRARIES sigwalk_core)
  add_dependencies(push_tests sigwalk_command)
endif()
