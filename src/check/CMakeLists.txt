find_library(SIGWALK_LIBDWARF dwarf REQUIRED)
find_library(SIGWALK_LIBELF elf REQUIRED)
find_library(SIGWALK_LIBIBERTY iberty REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sigwalk_check ${sources})
target_link_libraries(sigwalk_check PRIVATE sigwalk_source sigwalk_core
  ${SIGWALK_LIBDWARF} ${SIGWALK_LIBELF} ${SIGWALK_LIBIBERTY})
# Else libiberty.h declares a basename() of its own.
target_compile_definitions(sigwalk_check PRIVATE HAVE_DECL_BASENAME=1)
target_link_options(sigwalk_check PRIVATE LINKER:--gc-sections)
set_target_properties(sigwalk_check PROPERTIES OUTPUT_NAME sigwalk-check
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/sigwalk)
