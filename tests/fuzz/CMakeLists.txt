# Only the `fuzz` preset can link it. In the others, the target tells clang-tidy its flags.
add_executable(kgprobe_fuzzer EXCLUDE_FROM_ALL cases.cc fuzzer.cc ../support/server.cc)
target_include_directories(kgprobe_fuzzer PRIVATE .. "${PROJECT_SOURCE_DIR}/src")
target_include_directories(kgprobe_fuzzer SYSTEM PRIVATE "${HTTPLIB_INCLUDE_DIR}")
target_compile_options(kgprobe_fuzzer PRIVATE -O0 $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)
target_link_options(kgprobe_fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(kgprobe_fuzzer PRIVATE kgprobe::kgprobe "${ZIP_LIBRARY}")
