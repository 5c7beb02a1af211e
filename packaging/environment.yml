# What the build needs from conda-forge. FarmHash, KISS FFT, protozero and QCustomPlot have to come from elsewhere.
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
