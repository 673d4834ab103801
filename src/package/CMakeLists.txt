# Always bin/ and lib/, side by side: the command and the agent find each other that way.

function(install_library target name description static_libs)
  install(TARGETS ${target} ${target}_static EXPORT sigwalk DESTINATION lib
    INCLUDES DESTINATION include)
  configure_file(library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

install_library(sigwalk sigwalk "${PROJECT_DESCRIPTION}" "-lpthread -ldl -lrt")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/sigwalk DESTINATION include)
install(FILES sigwalk.3 DESTINATION share/man/man3)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/sigwalk OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/sigwalk
  PATTERN demo EXCLUDE PATTERN CMakeLists.txt EXCLUDE)

if(TARGET sigwalk_agent)
  set_target_properties(sigwalk_agent PROPERTIES EXPORT_NAME agent)
  install(TARGETS sigwalk_agent EXPORT sigwalk DESTINATION lib)
endif()

if(SIGWALK_TOOLS)
  install(TARGETS sigwalk_command DESTINATION bin)
  install(TARGETS sigwalk_check sigwalk_observer DESTINATION libexec/sigwalk)
  list(TRANSFORM PROFILE_STATIC_LIBRARIES PREPEND -l OUTPUT_VARIABLE reader_needs)
  list(JOIN reader_needs " " reader_needs)
  install_library(sigwalk_reader sigwalk-reader "Reads sigwalk's captures"
    "${reader_needs} -liberty -lm")

  add_executable(sigwalk_manual manual.c man_pages.c header.c completion.c)
  target_link_libraries(sigwalk_manual PRIVATE sigwalk_cli sigwalk_source)
  set_target_properties(sigwalk_manual PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(share ${PROJECT_BINARY_DIR}/share)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/sigwalk/*.h)
  add_custom_command(OUTPUT ${share}/man/man1/sigwalk.1
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}
    COMMAND sigwalk_manual ${share} ${headers}
    DEPENDS sigwalk_manual ${headers} VERBATIM)
  add_custom_target(manual ALL DEPENDS ${share}/man/man1/sigwalk.1)
  install(DIRECTORY ${share} DESTINATION .)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(sigwalk-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT sigwalk NAMESPACE sigwalk:: FILE sigwalk-config.cmake DESTINATION lib/cmake/sigwalk)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sigwalk-config-version.cmake
  DESTINATION lib/cmake/sigwalk)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME sigwalk-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The sigwalk project")
set(CPACK_PACKAGE_DESCRIPTION
  "Profiles native programs and JVMs by preloading or attaching, and can be embedded.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libcurl4)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/triggers)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
