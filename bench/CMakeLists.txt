foreach(name IN ITEMS matrix_rate overhead warm_rate)
  add_executable(kgprobe_${name} ${name}.cc)
  target_include_directories(kgprobe_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(kgprobe_${name} PRIVATE kgprobe::kgprobe)
endforeach()

set(KGPROBE_LLAMA_PREFIX "" CACHE PATH
  "Where a llama.cpp that was built for this processor is installed, for the benchmark")
# conda-forge's is built for SSE3, so it only keeps the peer compiled and linted.
set(llama "${PROJECT_SOURCE_DIR}/tools/.pixi/envs/llama")
file(REMOVE "${PROJECT_BINARY_DIR}/llama-prefix.txt")
if(KGPROBE_LLAMA_PREFIX AND NOT KGPROBE_LLAMA_PREFIX STREQUAL llama)
  set(llama "${KGPROBE_LLAMA_PREFIX}")
  if(NOT EXISTS "${llama}/include/llama.h")
    message(FATAL_ERROR "${llama} has no include/llama.h; give llama.cpp's install prefix")
  endif()
  file(WRITE "${PROJECT_BINARY_DIR}/llama-prefix.txt" "${llama}")
endif()
if(EXISTS "${llama}/include/llama.h")
  add_executable(kgprobe_llama_peer llama_peer.cc)
  set(lib "${llama}/lib")
  target_include_directories(kgprobe_llama_peer SYSTEM PRIVATE "${llama}/include")
  target_link_libraries(kgprobe_llama_peer PRIVATE
    nlohmann_json::nlohmann_json "${lib}/libllama.so" "${lib}/libggml.so" "${lib}/libggml-base.so")
  # Its own libraries are found when it runs, where bench/peers.py puts its prefix first.
  target_link_options(kgprobe_llama_peer PRIVATE "LINKER:--allow-shlib-undefined")
  # Later versions deprecate the batch API of the pinned one.
  target_compile_options(kgprobe_llama_peer PRIVATE -Wno-deprecated-declarations)
endif()
