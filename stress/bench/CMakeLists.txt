file(GLOB benchmarks CONFIGURE_DEPENDS *.cmake)
foreach(benchmark IN LISTS benchmarks)
  include(${benchmark})
endforeach()
