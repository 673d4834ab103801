# sigwalk_add_library(TARGET NAME ALIAS STATIC_ALIAS OBJECTS target... [LIBRARIES library...])
# Makes libNAME.so and libNAME.a, as TARGET and TARGET_static, from object libraries. Both export
# sigwalk_* alone.
function(sigwalk_add_library target name alias static_alias)
  cmake_parse_arguments(PARSE_ARGV 4 with "" "" "OBJECTS;LIBRARIES")
  list(TRANSFORM with_OBJECTS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sigwalk.map)

  add_library(${target} SHARED ${objects})
  target_link_libraries(${target} PRIVATE ${with_LIBRARIES})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},--gc-sections,--as-needed)
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports} EXPORT_NAME ${alias})

  # One object with the internal names made local, so that they cannot clash with an embedder's.
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${name}.o ${objects}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${name}.o
    DEPENDS ${with_OBJECTS} ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${target}_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  target_link_libraries(${target}_static INTERFACE ${with_LIBRARIES})
  set_target_properties(${target}_static PROPERTIES EXPORT_NAME ${static_alias})

  set_target_properties(${target} ${target}_static PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
    INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  add_library(sigwalk::${alias} ALIAS ${target})
  add_library(sigwalk::${static_alias} ALIAS ${target}_static)
endfunction()

sigwalk_add_library(sigwalk sigwalk sigwalk static
  OBJECTS sigwalk_handler sigwalk_host LIBRARIES ${SIGWALK_LIBC})
target_link_options(sigwalk PRIVATE ${SIGWALK_HOST_LINK_OPTIONS})
