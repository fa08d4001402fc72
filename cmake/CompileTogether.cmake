# Compiles a folder's sources a few at a time, since most of one source's time goes into the headers
# and templates that all of them use. Sources with flags of their own are still compiled alone.
function(kgprobe_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KGPROBE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE file)
    cmake_path(GET file PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" name)
    math(EXPR seen_in_${name} "${seen_in_${name}} + 1")
    math(EXPR part "(${seen_in_${name}} - 1) / 20")
    set_source_files_properties("${source}" PROPERTIES
      UNITY_GROUP "${KGPROBE_UNITY_PREFIX}${name}_${part}")
  endforeach()
endfunction()
