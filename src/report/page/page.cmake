# Puts the page's style sheet and scripts inside it, and builds the whole in as `page_html`.
file(GLOB page_files ${CMAKE_CURRENT_LIST_DIR}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)

function(inline_page_files pattern tag)
  string(REGEX MATCHALL "${pattern}" references "${page}")
  foreach(reference IN LISTS references)
    string(REGEX REPLACE "${pattern}" "\\1" name "${reference}")
    file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name} contents)
    string(REPLACE "${reference}" "<${tag}>\n${contents}</${tag}>" page "${page}")
  endforeach()
  set(page "${page}" PARENT_SCOPE)
endfunction()

inline_page_files("<link rel=\"stylesheet\" href=\"([^\"]+)\" />" style)
inline_page_files("<script src=\"([^\"]+)\"></script>" script)

string(HEX "${page}" page)
string(REGEX REPLACE "(..)" "\\\\x\\1" page "${page}")
file(CONFIGURE OUTPUT page.c CONTENT "const char page_html[] = \"@page@\";\n" @ONLY)
target_sources(sigwalk_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.c)
