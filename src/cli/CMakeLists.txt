include(list_folder.cmake)

# All but main(), so that the manual can be made from the same list of commands.
file(GLOB sources CONFIGURE_DEPENDS *.c attach/*.c push/*.c commands/*.c)
list(FILTER sources EXCLUDE REGEX /main\\.c$)
add_library(sigwalk_cli STATIC ${sources})
sigwalk_list_folder(sigwalk_cli commands cli/command.h command commands command)
target_link_libraries(sigwalk_cli PUBLIC sigwalk_report sigwalk_collector PRIVATE sigwalk_source)
# Only the headers: the library is loaded when it is needed.
find_package(CURL 7.66 REQUIRED)
target_include_directories(sigwalk_cli SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
set_target_properties(sigwalk_cli PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(sigwalk_command main.c)
target_link_libraries(sigwalk_command PRIVATE sigwalk_cli sigwalk_source)
target_link_options(sigwalk_command PRIVATE LINKER:--gc-sections,--as-needed)
add_dependencies(sigwalk_command sigwalk_observer)
set_target_properties(sigwalk_command PROPERTIES OUTPUT_NAME sigwalk)
