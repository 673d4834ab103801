if(TARGET sigwalk_profile)
  add_executable(report_capture EXCLUDE_FROM_ALL report_capture.c)
  target_link_libraries(report_capture PRIVATE sigwalk_profile sigwalk_core)
endif()
