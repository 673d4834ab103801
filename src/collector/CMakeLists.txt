file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sigwalk_collector STATIC ${sources})
target_link_libraries(sigwalk_collector PUBLIC sigwalk_core PkgConfig::PROFILE PRIVATE sigwalk_source)
set_target_properties(sigwalk_collector PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
