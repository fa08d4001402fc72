# Built by scripts/package, which gives each requirement the version that pixi.toml has.
package:
  name: kgprobe
  version: ${{ env.get("KGPROBE_VERSION") }}

source:
  path: ..

build:
  script:
    - cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DKGPROBE_BUILD_TESTS=OFF
      -DCMAKE_PREFIX_PATH=$PREFIX -DCMAKE_INSTALL_LIBDIR=lib
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build --prefix $PREFIX

requirements:
  build:
    - cmake
    - cxx-compiler
    - ninja
  host:
    - cairo
    - cli11
    - fmt
    - fontconfig
    - libcurl
    - libhwy
    - libiconv
    - libparquet
    - libsentencepiece
    - libsqlite
    - libtorch
    - libutf8proc
    - libzip
    - nlohmann_json
    - openssl
    - pcre2
    - pugixml
    - simdjson
    - spdlog
    - xxhash
    - yaml-cpp
    - zlib
  # The other libraries add themselves.
  run:
    - libgcc >=15
    - libstdcxx >=15
    - ${{ pin_compatible("nlohmann_json", upper_bound="x.x") }}
    - libtorch * cpu_mkl*

tests:
  - script:
      - kgprobe init study
      - kgprobe ground -i study/questions.jsonl --graph study/graph.tsv -o grounded.jsonl

about:
  summary: Measures when a language model accepts, resists or ignores knowledge in its prompt
  license: MIT AND WordNet
  license_file: [LICENSE, data/lexicon/LICENSE-WordNet.txt]
