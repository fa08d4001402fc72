add_library(kgprobe_simulated_card SHARED
  counts.cc devices.cc driver.cc kernels.cc memory.cc nvrtc.cc operators.cc products.cc settings.cc
  tensors.cc threads.cc)
# Under the driver's name, which is what the program opens.
set_target_properties(kgprobe_simulated_card PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/simulated-card")
target_include_directories(kgprobe_simulated_card PRIVATE shim .. "${PROJECT_SOURCE_DIR}/src")
target_include_directories(kgprobe_simulated_card SYSTEM PRIVATE "${CUDA_INCLUDE_DIR}")
target_link_libraries(kgprobe_simulated_card PRIVATE fmt::fmt Libtorch::ATen)
target_compile_options(kgprobe_simulated_card PRIVATE -O1 -ftls-model=initial-exec)
target_link_options(kgprobe_simulated_card PRIVATE LINKER:-Bsymbolic-functions)
kgprobe_compile_together(kgprobe_simulated_card)
# A misaligned access would fault on a card, so it does here.
set_source_files_properties(kernels.cc threads.cc PROPERTIES COMPILE_OPTIONS
  "-O3;-fno-strict-aliasing;-fsanitize=alignment;-fsanitize-undefined-trap-on-error")
