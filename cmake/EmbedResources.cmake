# Compiles text files into `target`, behind kgprobe::resource(), so that the program runs from any
# folder. Those after DATA are in data/, and those after SRC in src/.
function(kgprobe_embed_resources target)
  cmake_parse_arguments(PARSE_ARGV 1 in "" "" "DATA;SRC")
  set(RESOURCE_ENTRIES "")
  foreach(keyword IN ITEMS DATA SRC)
    string(TOLOWER ${keyword} folder)
    foreach(name IN LISTS in_${keyword})
      set(file "${PROJECT_SOURCE_DIR}/${folder}/${name}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
      file(READ "${file}" text)
      string(APPEND RESOURCE_ENTRIES "    {\"${name}\", R\"data(${text})data\"sv},\n")
    endforeach()
  endforeach()
  configure_file("${PROJECT_SOURCE_DIR}/src/base/resources.cc.in" resources.cc @ONLY)
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/resources.cc")
  set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/resources.cc"
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
