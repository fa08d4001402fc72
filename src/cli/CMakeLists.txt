add_executable(kgprobe_cli main.cc)
set_target_properties(kgprobe_cli PROPERTIES OUTPUT_NAME kgprobe)
target_link_libraries(kgprobe_cli PRIVATE kgprobe::kgprobe CLI11::CLI11)
