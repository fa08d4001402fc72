add_executable(kgprobe_matrix_rate matrix_rate.cc)
target_include_directories(kgprobe_matrix_rate PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(kgprobe_matrix_rate PRIVATE kgprobe::kgprobe)
