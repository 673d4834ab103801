pkg_check_modules(PROFILE REQUIRED IMPORTED_TARGET GLOBAL glib-2.0>=2.68 zlib libdw libelf)
find_library(IBERTY_LIBRARY iberty REQUIRED)
set(libraries ${PROFILE_LIBRARIES} iberty m)

file(GLOB sources CONFIGURE_DEPENDS *.c symbols/*.c ../capture/read/*.c)
add_library(sigwalk_profile_objects OBJECT ${sources} ../capture/write/chunk.c
  ../capture/write/appendix.c)
target_link_libraries(sigwalk_profile_objects PRIVATE sigwalk_source PkgConfig::PROFILE)

sigwalk_add_library(sigwalk_reader sigwalk-reader reader reader_static
  OBJECTS sigwalk_profile_objects LIBRARIES ${libraries})

# The same objects with their internal names visible, for the command and the tests.
add_library(sigwalk_profile STATIC $<TARGET_OBJECTS:sigwalk_profile_objects>)
target_link_libraries(sigwalk_profile PUBLIC sigwalk_internal PkgConfig::PROFILE PRIVATE ${libraries})
set_target_properties(sigwalk_profile PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
