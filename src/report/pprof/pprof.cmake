pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/profile.pb-c.c ${generated}/profile.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_LIST_DIR} --c_out=${generated} profile.proto
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/profile.proto VERBATIM)
target_sources(sigwalk_report PRIVATE ${generated}/profile.pb-c.c ${generated}/profile.pb-c.h)
set_source_files_properties(${generated}/profile.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(sigwalk_report SYSTEM PRIVATE ${generated})
target_link_libraries(sigwalk_report PRIVATE PkgConfig::PROTOBUF_C)
