# Debian 12's packages, listed in packaging/dependencies.txt.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(FlatBuffers REQUIRED)
# Not the package's own target, which in a cross build is for the other machine.
find_program(FLATC flatc REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
# libzip's own CMake package insists on its command-line tools being installed.
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(kissfft REQUIRED IMPORTED_TARGET kissfft-float)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET soxr)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
find_library(FARMHASH_LIBRARY farmhash REQUIRED)
# Its pkg-config file would link the trainer too.
find_library(SENTENCEPIECE_LIBRARY sentencepiece REQUIRED)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui)
if(TENSORSTEP_WINDOW)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg PrintSupport)
    find_package(QCustomPlotQt6 REQUIRED)
endif()
if(TENSORSTEP_TESTS)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
endif()
