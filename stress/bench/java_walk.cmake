add_library(java_walk MODULE EXCLUDE_FROM_ALL java_walk.c)
target_link_libraries(java_walk PRIVATE sigwalk_core $<TARGET_NAME_IF_EXISTS:sigwalk_jvmti>)
