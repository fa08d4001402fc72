foreach(name IN ITEMS matrix_rate overhead warm_rate)
  add_executable(kgprobe_${name} ${name}.cc)
  target_include_directories(kgprobe_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(kgprobe_${name} PRIVATE kgprobe::kgprobe)
endforeach()

set(KGPROBE_LLAMA_PREFIX "${PROJECT_SOURCE_DIR}/.pixi/envs/llama" CACHE PATH
  "Where llama.cpp is installed, for the benchmark")
if(EXISTS "${KGPROBE_LLAMA_PREFIX}/include/llama.h")
  add_executable(kgprobe_llama_peer llama_peer.cc)
  set(lib "${KGPROBE_LLAMA_PREFIX}/lib")
  target_include_directories(kgprobe_llama_peer SYSTEM PRIVATE "${KGPROBE_LLAMA_PREFIX}/include")
  target_link_libraries(kgprobe_llama_peer PRIVATE
    nlohmann_json::nlohmann_json "${lib}/libllama.so" "${lib}/libggml.so" "${lib}/libggml-base.so")
  # Its own libraries are found when it runs, where bench/peers.py puts its prefix first.
  target_link_options(kgprobe_llama_peer PRIVATE "LINKER:--allow-shlib-undefined")
  # Later versions deprecate the batch API of the pinned one.
  target_compile_options(kgprobe_llama_peer PRIVATE -Wno-deprecated-declarations)
  file(WRITE "${PROJECT_BINARY_DIR}/llama-prefix.txt" "${KGPROBE_LLAMA_PREFIX}")
endif()
