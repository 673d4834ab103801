pkg_check_modules(PROFILE REQUIRED IMPORTED_TARGET GLOBAL glib-2.0 zlib libdw libelf)
find_library(IBERTY_LIBRARY iberty REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c symbols/*.c ../capture/decode/*.c)
add_library(sigwalk_profile STATIC ${sources} ../capture/encode/chunk.c)
target_link_libraries(sigwalk_profile
  PUBLIC sigwalk_internal PkgConfig::PROFILE PRIVATE sigwalk_source ${IBERTY_LIBRARY} m)
set_target_properties(sigwalk_profile PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
