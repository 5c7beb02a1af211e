# All that the build needs, for a Linux without Debian's packages.
name: tensorstep
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang
  - clangxx
  - cmake
  - ninja
  - pkg-config
  - qt6-main
  - libgl-devel
  - flatbuffers
  - libhwy
  - re2
  - icu
  - libzip
  - zlib
  - nlohmann_json
  - cli11
  - fmt
  - libsndfile
  - libsentencepiece
  - soxr
  - yaml-cpp
