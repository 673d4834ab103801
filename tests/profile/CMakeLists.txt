if(TARGET sigwalk_command)
  sigwalk_add_tests(profile LIBRARIES sigwalk_profile sigwalk_core)
  add_dependencies(profile_tests sigwalk_command sigwalk_reader)
endif()
