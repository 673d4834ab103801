# libdwarf 0.3 changed the interface. The rest of sigwalk must still build beside it.
include(CheckSymbolExists)
check_symbol_exists(DW_DLC_READ libdwarf/libdwarf.h SIGWALK_HAS_LIBDWARF)
if(NOT SIGWALK_HAS_LIBDWARF)
  unset(SIGWALK_HAS_LIBDWARF CACHE)
  message(WARNING "`sigwalk check` is left out: it needs libdwarf 20210528")
  return()
endif()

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
