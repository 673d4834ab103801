if(NOT TARGET sigwalk_command)
  return()
endif()
sigwalk_add_tests(agent)

file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  add_executable(agent_${name} ${source})
  target_include_directories(agent_${name} PRIVATE ${PROJECT_SOURCE_DIR}/stress/hosts)
  target_compile_options(agent_${name} PRIVATE -fno-optimize-sibling-calls
    -fno-reorder-blocks-and-partition)
  target_link_libraries(agent_${name} PRIVATE pthread)
endforeach()
