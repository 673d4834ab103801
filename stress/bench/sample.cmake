add_executable(delivery EXCLUDE_FROM_ALL delivery.c)
add_library(sample_timer MODULE EXCLUDE_FROM_ALL sample_timer.c)
target_link_libraries(sample_timer PRIVATE sigwalk_internal)
if(TARGET sigwalk_agent)
  add_library(queue_timer MODULE EXCLUDE_FROM_ALL queue_timer.c $<TARGET_OBJECTS:sigwalk_agent>
    $<TARGET_OBJECTS:sigwalk_handler> $<TARGET_OBJECTS:sigwalk_host>)
  target_link_libraries(queue_timer PRIVATE sigwalk_internal sigwalk_trace)
  target_link_options(queue_timer PRIVATE LINKER:--wrap=channel_submit,-z,now)
endif()
