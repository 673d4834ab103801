add_library(sigwalk SHARED ${SIGWALK_OBJECTS})
add_library(sigwalk::sigwalk ALIAS sigwalk)
target_include_directories(sigwalk INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sigwalk PRIVATE ${SIGWALK_LIBC})
target_link_options(sigwalk PRIVATE ${SIGWALK_HOST_LINK_OPTIONS})
set_target_properties(sigwalk PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# One object with the internal names made local, so that they cannot clash with an embedder's.
add_custom_command(OUTPUT sigwalk.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o sigwalk.o ${SIGWALK_OBJECTS}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden sigwalk.o
  DEPENDS sigwalk_handler sigwalk_host ${SIGWALK_OBJECTS}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(sigwalk_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/sigwalk.o)
add_library(sigwalk::static ALIAS sigwalk_static)
target_include_directories(sigwalk_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sigwalk_static INTERFACE ${SIGWALK_LIBC})
set_target_properties(sigwalk_static PROPERTIES OUTPUT_NAME sigwalk LINKER_LANGUAGE C)
