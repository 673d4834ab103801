pkg_check_modules(PROFILE REQUIRED IMPORTED_TARGET GLOBAL glib-2.0>=2.68 zlib libdw libelf
  libprotobuf-c)
find_library(IBERTY_LIBRARY iberty REQUIRED)
set(libraries ${PROFILE_LIBRARIES} iberty m)

find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(messages ${generated}/profile.pb-c.c ${generated}/profile.pb-c.h)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${messages}
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_LIST_DIR}/pprof --c_out=${generated} profile.proto
  DEPENDS pprof/profile.proto VERBATIM)
set_source_files_properties(${generated}/profile.pb-c.c PROPERTIES COMPILE_OPTIONS -w)

file(GLOB sources CONFIGURE_DEPENDS *.c pprof/*.c symbols/*.c ../capture/read/*.c)
add_library(sigwalk_profile_objects OBJECT ${sources} ../capture/write/chunk.c
  ../capture/write/appendix.c ${messages})
target_include_directories(sigwalk_profile_objects SYSTEM PRIVATE ${generated})
target_link_libraries(sigwalk_profile_objects PRIVATE sigwalk_source PkgConfig::PROFILE)

sigwalk_add_library(sigwalk_reader sigwalk-reader reader reader_static
  OBJECTS sigwalk_profile_objects LIBRARIES ${libraries})

# The same objects with their internal names visible, for the command and the tests.
add_library(sigwalk_profile STATIC $<TARGET_OBJECTS:sigwalk_profile_objects>)
target_link_libraries(sigwalk_profile PUBLIC sigwalk_internal PkgConfig::PROFILE PRIVATE ${libraries})
target_include_directories(sigwalk_profile SYSTEM PUBLIC ${generated})
set_target_properties(sigwalk_profile PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
