# Most of one source's time goes into the headers and templates that all of them use, so sources are
# compiled together. Those with flags of their own are still compiled alone.
function(kgprobe_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KGPROBE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(NOT KGPROBE_UNITY_BY_FOLDER AND NOT "BY_FOLDER" IN_LIST ARGN)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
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

# Moves the `sources` in some folders into a part of the library that is compiled as one, at that
# level of optimisation.
function(kgprobe_add_layer name level)
  list(JOIN ARGN "|" folders)
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "^(${folders})/")
  list(REMOVE_ITEM sources ${own})
  set(sources ${sources} PARENT_SCOPE)

  add_library(${name} OBJECT ${own})
  target_include_directories(${name} PRIVATE . "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(${name} PRIVATE KGPROBE_VERSION="${PROJECT_VERSION}")
  get_target_property(libraries kgprobe LINK_LIBRARIES)
  target_link_libraries(${name} PRIVATE ${libraries})
  # GCC would otherwise spend a tenth of its time on collecting garbage.
  target_compile_options(${name} PRIVATE
    "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:${level};--param=ggc-min-heapsize=1048576>")
  kgprobe_compile_together(${name})
  target_sources(kgprobe PRIVATE "$<TARGET_OBJECTS:${name}>")
endfunction()
