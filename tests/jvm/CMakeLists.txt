if(NOT TARGET sigwalk_command)
  return()
endif()

add_executable(embedder embedder.c)
target_link_libraries(embedder PRIVATE sigwalk_jvmti ${CMAKE_DL_LIBS})

add_library(foreign_vm SHARED foreign_vm.c)
set_target_properties(foreign_vm PROPERTIES OUTPUT_NAME jvm LIBRARY_OUTPUT_DIRECTORY foreign)
add_executable(foreign_launcher foreign_vm.c)
target_compile_definitions(foreign_launcher PRIVATE LAUNCHER)
target_link_libraries(foreign_launcher PRIVATE foreign_vm)

add_library(sampling_probe MODULE sampling_probe.c ../../src/runtimes/hotspot/tables.c)
target_include_directories(sampling_probe PRIVATE ../../src ../../include)
target_compile_definitions(sampling_probe PRIVATE _GNU_SOURCE)
target_link_libraries(sampling_probe PRIVATE sigwalk_jvmti ${CMAKE_DL_LIBS})

sigwalk_add_tests(jvm SOURCES programs.c ../hotspot/java.c)
add_dependencies(jvm_tests embedder foreign_launcher sampling_probe sigwalk_command sigwalk_agent)
