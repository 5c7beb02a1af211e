# What packaging/dependencies.txt lists.

# tensorstep_find_plain(NAME HEADER [library names...])
# Makes the target plain::NAME, for a library whose CMake or pkg-config files differ between systems, or do not exist.
function(tensorstep_find_plain name header)
    add_library(plain::${name} INTERFACE IMPORTED)
    find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
    target_include_directories(plain::${name} INTERFACE ${${name}_INCLUDE_DIR})
    if(ARGN)
        find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
        target_link_libraries(plain::${name} INTERFACE ${${name}_LIBRARY})
    endif()
endfunction()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
    # These deprecate what Debian's 9.1 needs: fmt::format in fmt/core.h, and a format string's conversion to text.
    add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE FMT_DEPRECATED=)
endif()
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
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET soxr)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
tensorstep_find_plain(kissfft kissfft/kissfft.hh)
tensorstep_find_plain(protozero protozero/pbf_reader.hpp)
tensorstep_find_plain(farmhash farmhash.h farmhash)
# Its pkg-config file would link the trainer too.
tensorstep_find_plain(sentencepiece sentencepiece_processor.h sentencepiece)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui)
if(TENSORSTEP_WINDOW)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg PrintSupport)
    tensorstep_find_plain(qcustomplot qcustomplot.h QCustomPlotQt6 qcustomplot-qt6)
endif()
if(TENSORSTEP_TESTS)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
endif()
