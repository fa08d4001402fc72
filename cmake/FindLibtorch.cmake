# Finds ATen alone. Torch's own CMake package demands nvcc whenever the library has CUDA support.
find_path(Libtorch_INCLUDE_DIR ATen/ATen.h)
find_library(Libtorch_C10_LIBRARY c10)
find_library(Libtorch_CPU_LIBRARY torch_cpu)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Libtorch
  REQUIRED_VARS Libtorch_CPU_LIBRARY Libtorch_C10_LIBRARY Libtorch_INCLUDE_DIR)

if(Libtorch_FOUND AND NOT TARGET Libtorch::ATen)
  add_library(Libtorch::ATen INTERFACE IMPORTED)
  target_include_directories(Libtorch::ATen INTERFACE "${Libtorch_INCLUDE_DIR}")
  target_link_libraries(Libtorch::ATen INTERFACE
    "${Libtorch_CPU_LIBRARY}" "${Libtorch_C10_LIBRARY}")

  # Nothing calls the CUDA library by name: it registers its kernels when it is loaded.
  get_filename_component(folder "${Libtorch_CPU_LIBRARY}" DIRECTORY)
  find_library(Libtorch_CUDA_LIBRARY torch_cuda PATHS "${folder}" NO_DEFAULT_PATH)
  if(Libtorch_CUDA_LIBRARY)
    target_link_libraries(Libtorch::ATen INTERFACE
      "-Wl,--push-state,--no-as-needed,${Libtorch_CUDA_LIBRARY},--pop-state")
    # NVRTC comes with it, but in a wheel lies where no loader would look. Linking it sets the path.
    find_library(Libtorch_NVRTC_LIBRARY NAMES nvrtc libnvrtc.so.13 libnvrtc.so.12 NAMES_PER_DIR
      PATHS "${folder}" "${folder}/../../nvidia/cu13/lib" "${folder}/../../nvidia/cuda_nvrtc/lib"
      NO_DEFAULT_PATH)
    if(Libtorch_NVRTC_LIBRARY)
      get_filename_component(nvrtc_folder "${Libtorch_NVRTC_LIBRARY}" DIRECTORY)
      # Only an old-style path also leads it to its own library of built-in functions.
      target_link_libraries(Libtorch::ATen INTERFACE
        "-Wl,--push-state,--no-as-needed,${Libtorch_NVRTC_LIBRARY},--pop-state"
        "-Wl,--disable-new-dtags,-rpath,${nvrtc_folder}")
    endif()
  endif()
endif()
