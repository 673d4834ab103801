add_executable(python_embedder embedder.c)
target_link_libraries(python_embedder PRIVATE dl)

# Libraries that export what CPython does, but are not laid out as it is.
foreach(version 030f00f0 030e00f0 030b00f0)
  add_library(false_python_${version} MODULE false_python.c)
  target_compile_definitions(false_python_${version} PRIVATE VERSION=0x${version})
  add_dependencies(python_embedder false_python_${version})
endforeach()

sigwalk_add_tests(python)
add_dependencies(python_tests python_embedder python_oracle)
