if(NOT TARGET sigwalk_command)
  return()
endif()

file(GLOB rewriter_sources ${PROJECT_SOURCE_DIR}/src/trace/java/classfile/*.c)
add_library(bytecode SHARED bytecode_natives.c ${rewriter_sources})
target_link_libraries(bytecode PRIVATE sigwalk_internal sigwalk_jvmti)

sigwalk_add_tests(trace SOURCES ../jvm/programs.c ../hotspot/java.c ${rewriter_sources}
  LIBRARIES sigwalk_internal sigwalk_jvmti)
add_dependencies(trace_tests bytecode sigwalk_command sigwalk_agent)
