add_executable(kgprobe_coverage false_findings.cc fitted_truths.cc intervals.cc main.cc populations.cc)
kgprobe_compile_together(kgprobe_coverage)
target_include_directories(kgprobe_coverage PRIVATE .. "${PROJECT_SOURCE_DIR}/src")
target_compile_options(kgprobe_coverage PRIVATE -O1)
target_link_libraries(kgprobe_coverage PRIVATE kgprobe::kgprobe fmt::fmt)
add_test(NAME Coverage.OfIntervalsAndVerdicts
  COMMAND kgprobe_coverage "${PROJECT_SOURCE_DIR}/data/results" 25)
set_tests_properties(Coverage.OfIntervalsAndVerdicts PROPERTIES TIMEOUT 900)
