if(TARGET tiny_vm_example AND TARGET sigwalk_command)
  sigwalk_add_tests(examples)
  add_dependencies(examples_tests walker_example sampler_example pool_example tiny_vm_example sigwalk_command)
endif()
