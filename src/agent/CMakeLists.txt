file(GLOB sources CONFIGURE_DEPENDS *.c hooks/*.c jvm/*.c ../fuzz/*.c)
add_library(sigwalk_agent SHARED ${sources} ${SIGWALK_OBJECTS})
target_link_libraries(sigwalk_agent PRIVATE sigwalk_source sigwalk_trace ${SIGWALK_LIBC})
target_link_options(sigwalk_agent PRIVATE ${SIGWALK_HOST_LINK_OPTIONS} LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hidden.map)
set_target_properties(sigwalk_agent PROPERTIES OUTPUT_NAME sigwalk-agent)
