cmake_minimum_required(VERSION 3.25)
project(TensorStep VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Visualizer and step debugger for TensorFlow Lite (LiteRT) models")

if(POLICY CMP0174)
    cmake_policy(SET CMP0174 NEW)
endif()

option(TENSORSTEP_WINDOW "Build the window; without it, only the subcommands that draw nothing" ON)
option(TENSORSTEP_TESTS "Build the tests and benchmarks" ON)
option(TENSORSTEP_FUZZ "Instrument the core for libFuzzer and build the fuzzer; needs Clang" OFF)
option(TENSORSTEP_UNITY "Compile several files at a time, for a quicker first build" ON)
option(TENSORSTEP_WERROR "Treat compiler warnings as errors" OFF)
set(TENSORSTEP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
include(cmake/Install.cmake)

if(TENSORSTEP_TESTS OR TENSORSTEP_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
if(TENSORSTEP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
