# Compiles text files from data/ into `target`, behind kgprobe::resource(), so that the program
# runs from any folder.
function(kgprobe_embed_resources target)
  set(RESOURCE_ENTRIES "")
  foreach(name IN LISTS ARGN)
    set(file "${PROJECT_SOURCE_DIR}/data/${name}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" text)
    string(APPEND RESOURCE_ENTRIES "  if (name == \"${name}\") return R\"data(${text})data\"sv;\n")
  endforeach()
  configure_file("${PROJECT_SOURCE_DIR}/src/base/resources.cc.in" resources.cc @ONLY)
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/resources.cc")
endfunction()
