# Compiles the probes with JAVAC into the folder CLASSES, and spells them as C in OUTPUT.
file(GLOB sources ${CMAKE_CURRENT_LIST_DIR}/*.java)
file(REMOVE_RECURSE ${CLASSES})
file(MAKE_DIRECTORY ${CLASSES})
execute_process(COMMAND ${JAVAC} -source 8 -target 8 -Xlint:all,-options -d ${CLASSES} ${sources}
  COMMAND_ERROR_IS_FATAL ANY)

# Sorted by path, so the interface in java/ is defined before the class in sigwalk/.
file(GLOB_RECURSE classes ${CLASSES}/*.class)
foreach(class IN LISTS classes)
  file(SIZE ${class} size)
  file(READ ${class} bytes HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
  string(APPEND entries "    {(const unsigned char[]){${bytes}}, ${size}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"trace/java/probes.h\"
const struct embedded_class probe_classes[] = {\n${entries}    {0}};\n")
