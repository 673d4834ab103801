# A program of its own, with only libc, because one is started for each process that is observed.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sigwalk_observer ${sources})
target_link_libraries(sigwalk_observer PRIVATE sigwalk_source sigwalk_core)
target_link_options(sigwalk_observer PRIVATE LINKER:--gc-sections,--as-needed)
set_target_properties(sigwalk_observer PROPERTIES OUTPUT_NAME sigwalk-observer
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/sigwalk)
