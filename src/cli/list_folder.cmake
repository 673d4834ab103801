# Adds to a target the array `name`: a pointer to the `struct type` FILE_suffix that each file in
# `folder` defines, then NULL.
function(sigwalk_list_folder target folder header type name suffix)
  file(GLOB members CONFIGURE_DEPENDS ${folder}/*.c)
  foreach(member IN LISTS members)
    get_filename_component(stem ${member} NAME_WE)
    string(APPEND declarations "extern const struct ${type} ${stem}_${suffix};\n")
    string(APPEND addresses "&${stem}_${suffix}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.c CONTENT
    "#include \"${header}\"\n${declarations}const struct ${type} *const ${name}[] = {${addresses}NULL};\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()
