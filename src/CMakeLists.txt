# Everything that may run in a signal handler: the CPU back end, the walker, and handler/ folders.
file(GLOB handler_sources CONFIGURE_DEPENDS ${SIGWALK_ARCH_DIR}/*.[cS]
  walk/*/*.c */handler/*.c runtimes/*/handler/*.c)
add_library(sigwalk_handler OBJECT ${handler_sources})
target_link_libraries(sigwalk_handler PRIVATE sigwalk_source)
# The stack protector reads its canary through the thread pointer; fortified calls can abort.
# A jump table is one more cache miss.
target_compile_options(sigwalk_handler PRIVATE
  -fno-stack-protector -U_FORTIFY_SOURCE -fno-plt -fno-jump-tables)

# The rest of what lives inside a host. It may use libc and nothing else.
file(GLOB host_sources CONFIGURE_DEPENDS os/*.c options/*.c capture/write/*.c walk/*.c runtimes/*/*.c
  threads/*.c events/*.c writer/*.c sampler/*.c outside/*.c)
add_library(sigwalk_host OBJECT ${host_sources})
target_link_libraries(sigwalk_host PRIVATE sigwalk_source)

# Linking an object that lacks these marks would take them from the embedder's whole program.
set(protection_x86_64 -fcf-protection=full)
set(protection_aarch64 -mbranch-protection=standard)
foreach(objects sigwalk_handler sigwalk_host)
  target_compile_options(${objects} PRIVATE ${protection_${CMAKE_SYSTEM_PROCESSOR}})
endforeach()

set(SIGWALK_OBJECTS $<TARGET_OBJECTS:sigwalk_handler> $<TARGET_OBJECTS:sigwalk_host>)
set(SIGWALK_LIBC pthread dl rt)
# Bound at load, because lazy binding takes the loader's lock. Never unmapped, because a timer
# signal can still be pending.
set(SIGWALK_HOST_LINK_OPTIONS LINKER:-z,now,-z,nodelete,-z,noexecstack,--as-needed,--gc-sections
  LINKER:-Bsymbolic-functions,--eh-frame-hdr)

# The same objects with their internal names visible, for the command and the tests.
add_library(sigwalk_core STATIC ${SIGWALK_OBJECTS})
target_link_libraries(sigwalk_core PUBLIC sigwalk_internal ${SIGWALK_LIBC})
set_target_properties(sigwalk_core PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

sigwalk_add_folders(library)
if(SIGWALK_AGENT)
  sigwalk_add_folders(trace agent)
endif()
if(SIGWALK_TOOLS)
  find_package(PkgConfig REQUIRED)
  sigwalk_add_folders(capture profile report collector outside/observer cli check)
endif()
if(PROJECT_IS_TOP_LEVEL)
  sigwalk_add_folders(package)
endif()
