find_package(GTest REQUIRED)
# The header alone: its CMake package turns on TLS, compression and a resolver that needs libanl.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
include(GoogleTest)

add_subdirectory(coverage)
add_subdirectory(fuzz)

add_executable(kgprobe_tests
  acceptance/controls_test.cc
  acceptance/planner_test.cc
  acceptance/stages_test.cc
  acceptance/statement_sampler_test.cc
  base/download_test.cc
  base/files_test.cc
  base/progress_test.cc
  cli/usage_test.cc
  dataset/named_data_test.cc
  dataset/reader_test.cc
  graph/grounding_test.cc
  graph/import_test.cc
  graph/paths_test.cc
  kscope/early_stop_test.cc
  model/batch_splitter_test.cc
  model/checkpoint_test.cc
  model/cuda_kernels_test.cc
  model/decoder_test.cc
  model/formats_test.cc
  model/hub_test.cc
  model/kernels_test.cc
  model/matmul_test.cc
  model/plain_t5.cc
  model/published_models_test.cc
  model/sampler_test.cc
  model/score_queue_test.cc
  model/scorer_test.cc
  model/served_test.cc
  pipeline/config_test.cc
  pipeline/quick_run_test.cc
  pipeline/run_test.cc
  report/report_test.cc
  stats/bootstrap_test.cc
  stats/stats_test.cc
  stats/stratified_test.cc
  support/server.cc
  support/support.cc
  text/jinja_test.cc
  text/prompt_template_test.cc
  text/tokenizer_test.cc)
kgprobe_compile_together(kgprobe_tests BY_FOLDER)
target_include_directories(kgprobe_tests PRIVATE . "${PROJECT_SOURCE_DIR}/src")
target_include_directories(kgprobe_tests SYSTEM PRIVATE "${HTTPLIB_INCLUDE_DIR}")
# The tests' time goes into the library, so optimising their own code would only slow the build.
target_compile_options(kgprobe_tests PRIVATE -O0)
target_compile_definitions(kgprobe_tests PRIVATE
  KGPROBE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KGPROBE_PROGRAM_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(kgprobe_tests PRIVATE
  kgprobe::kgprobe fmt::fmt GTest::gmock GTest::gtest_main hwy::hwy Libtorch::ATen)
add_dependencies(kgprobe_tests kgprobe_cli)
gtest_discover_tests(kgprobe_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 900)

# The tools' environment and PyTorch's wheel both have NVRTC and CUDA's headers.
set(tools_cuda "${PROJECT_SOURCE_DIR}/tools/.pixi/envs/nvrtc")
set(wheel_cuda "${Libtorch_INCLUDE_DIR}/../../nvidia/cu13")
find_path(CUDA_INCLUDE_DIR nvrtc.h NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH
  HINTS "${wheel_cuda}/include" "${tools_cuda}" PATH_SUFFIXES targets/x86_64-linux/include)
if(NOT CUDA_INCLUDE_DIR)
  message(STATUS "CUDA's headers were not found, so the GPU's kernels will not be tested")
  return()
endif()
target_sources(kgprobe_tests PRIVATE model/cuda_source_test.cc)
target_include_directories(kgprobe_tests SYSTEM PRIVATE "${CUDA_INCLUDE_DIR}")
if(Libtorch_CUDA_LIBRARY)
  return()  # It brings NVRTC, and leaves no room for a second CUDA back end.
endif()
find_library(NVRTC_LIBRARY nvrtc HINTS "${tools_cuda}/lib" REQUIRED)
target_link_libraries(kgprobe_tests PRIVATE "${NVRTC_LIBRARY}")

add_subdirectory(simulated_card)
foreach(suite IN ITEMS CudaKernels Scores DecoderScores Generation)
  add_test(NAME SimulatedCard.${suite} COMMAND kgprobe_tests
    "--gtest_filter=*/${suite}.*/cuda_*:OfEachVariant/${suite}.*")
  set_tests_properties(SimulatedCard.${suite} PROPERTIES TIMEOUT 900
    ENVIRONMENT "LD_PRELOAD=$<TARGET_SONAME_FILE:kgprobe_simulated_card>"
    ENVIRONMENT_MODIFICATION CUDA_VISIBLE_DEVICES=unset:
    FAIL_REGULAR_EXPRESSION "SKIPPED| 0 tests")
endforeach()
