add_library(kgprobe STATIC)
add_library(kgprobe::kgprobe ALIAS kgprobe)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
if(KGPROBE_ARROW)
  list(REMOVE_ITEM sources dataset/formats/without_arrow.cc)
  # Never built here; the target tells clang-tidy its flags.
  add_library(kgprobe_without_arrow OBJECT EXCLUDE_FROM_ALL dataset/formats/without_arrow.cc)
  target_include_directories(kgprobe_without_arrow PRIVATE .)
  target_link_libraries(kgprobe_without_arrow PRIVATE kgprobe)
else()
  list(REMOVE_ITEM sources dataset/formats/arrow_rows.cc)
endif()
list(REMOVE_ITEM sources cli/main.cc)

include(EmbedResources)
file(GLOB device_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" model/cuda/device/*.h)
file(GLOB families CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/data"
  "${PROJECT_SOURCE_DIR}/data/families/*.json")
kgprobe_embed_resources(kgprobe SRC ${device_sources} model/kernels/activation.h DATA ${families}
  calibration.json lexicon/lemmas.tsv lexicon/more-stop-words.txt lexicon/stop-words.txt
  page/acceptance-terms.tsv page/common.js page/explorer.html page/explorer.js
  page/kscope-terms.tsv page/page.css page/page.html page/rag-terms.tsv page/terms.tsv
  page/replies.html page/replies.js page/responses.html page/responses.js
  published/acceptance.json published/kscope.json
  demo/contexts.jsonl demo/graph.tsv demo/questions.jsonl demo/retrieved.jsonl
  record.schema.json references.bib slurm/shard.sh
  starter/experiment.yaml starter/kscope.yaml starter/rag.yaml
  styles/labels.yaml styles/names.yaml styles/phrases.yaml
  wordings/exam.yaml wordings/friendly.yaml wordings/terse.yaml)

target_include_directories(kgprobe PRIVATE .
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")
target_compile_features(kgprobe PUBLIC cxx_std_20)
target_link_libraries(kgprobe
  PUBLIC nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE CURL::libcurl fmt::fmt hwy::hwy Libtorch::ATen OpenSSL::Crypto pugixml::pugixml
          simdjson::simdjson spdlog::spdlog utf8proc::utf8proc yaml-cpp::yaml-cpp ZLIB::ZLIB
          "${CAIRO_LIBRARY}" "${FONTCONFIG_LIBRARY}" "${PCRE2_LIBRARY}"
          "${SENTENCEPIECE_LIBRARY}" "${SQLite3_LIBRARY}" "${XXHASH_LIBRARY}" "${ZIP_LIBRARY}"
          ${CMAKE_DL_LIBS})
if(KGPROBE_ARROW)
  target_link_libraries(kgprobe PRIVATE "${PARQUET_LIBRARY}" "${ARROW_LIBRARY}")
endif()
if(ICONV_LIBRARY)
  target_link_libraries(kgprobe PRIVATE "${ICONV_LIBRARY}")
endif()

set(kernels model/kernels/arithmetic.cc model/kernels/causal_attention.cc model/kernels/main_directions.cc
  model/kernels/matmul.cc model/kernels/quantisation.cc model/kernels/row_ops.cc)
list(REMOVE_ITEM sources ${kernels})
# A run's time is in the kernels, and a build's is in the rest, so that is optimised less. The linker
# keeps the first copy of a template, so the faster ones come first.
kgprobe_add_layer(kgprobe_core -O2 base dataset graph text reading stats prompt knowledge)
kgprobe_add_layer(kgprobe_model -O2 model)
kgprobe_add_layer(kgprobe_studies -O1 studies)
kgprobe_add_layer(kgprobe_engine -O1 plot report analysis engine cli)
target_sources(kgprobe PRIVATE ${kernels} ${sources})

# The kernels are built for SSE2, AVX2, AVX-512 (plain, with VNNI, and with BF16 too) and NEON. The
# other x86 targets add nothing that they use, and scalable vectors cannot be held in arrays.
set(unused_targets HWY_SSSE3 HWY_SSE4 HWY_AVX3_SPR HWY_AVX10_2 HWY_ALL_SVE HWY_RVV)
list(JOIN unused_targets "|" unused_targets)
set_source_files_properties(${kernels} PROPERTIES COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(${unused_targets})")

# With these passes, GCC reorders a tile's integer products and sums until they spill from registers.
set_source_files_properties(model/kernels/causal_attention.cc model/kernels/matmul.cc
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-pre;-fno-tree-reassoc;-fno-tree-ter>")

add_executable(kgprobe_cli cli/main.cc)
set_target_properties(kgprobe_cli PROPERTIES OUTPUT_NAME kgprobe)
target_include_directories(kgprobe_cli PRIVATE .)
# Parsing flags takes no time, and optimising their parser takes half a minute.
target_compile_options(kgprobe_cli PRIVATE -Og)
target_link_libraries(kgprobe_cli PRIVATE kgprobe::kgprobe CLI11::CLI11)
