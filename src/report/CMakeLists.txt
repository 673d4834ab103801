include(../cli/list_folder.cmake)
pkg_check_modules(REPORT REQUIRED IMPORTED_TARGET GLOBAL json-c capstone)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sigwalk_report STATIC ${sources})
sigwalk_list_folder(sigwalk_report formats report/report.h report_format report_formats format)
target_link_libraries(sigwalk_report PUBLIC sigwalk_profile PkgConfig::REPORT
  PRIVATE sigwalk_source ${ZYDIS_LIBRARY})
set_target_properties(sigwalk_report PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What single formats need: their libraries and embedded files.
file(GLOB_RECURSE extras CONFIGURE_DEPENDS *.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
