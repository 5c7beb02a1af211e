file(GLOB sources CONFIGURE_DEPENDS *.cpp cli/*.cpp commands/*.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/parser.cpp$")
add_executable(tensorstep)
tensorstep_add_sources(tensorstep ${sources} ALONE "/main.cpp")
target_precompile_headers(tensorstep PRIVATE ${TENSORSTEP_COMMON_HEADERS} <nlohmann/json.hpp>)
set_target_properties(tensorstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Of a template's many copies the linker keeps the first, so the unoptimized parser must come after optimized code.
add_library(tensorstep_parser STATIC cli/parser.cpp)
target_link_libraries(tensorstep_parser PUBLIC tensorstep_core tensorstep_media CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(tensorstep PRIVATE tensorstep_analysis tensorstep_parser)
add_compile_definitions(TENSORSTEP_VERSION="${PROJECT_VERSION}")
set_source_files_properties(cli/parser.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Parsing arguments and printing gain nothing from more, and their libraries are slow to optimize.
add_compile_options($<$<CONFIG:Release>:-O1>)
target_compile_options(tensorstep PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitized>:-O0>)

if(TENSORSTEP_WINDOW)
    file(GLOB window_sources CONFIGURE_DEPENDS window/*.cpp)
    add_library(tensorstep_window STATIC)
    tensorstep_add_sources(tensorstep_window ${window_sources})
    target_link_libraries(tensorstep_window PRIVATE tensorstep_ui)
    target_link_libraries(tensorstep PRIVATE tensorstep_window)
    set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS TENSORSTEP_WINDOW)
endif()

# The runners for `bisect` lie beside the program, here as when installed.
foreach(runner litert adb)
    configure_file(../runners/run_${runner}.py ${PROJECT_BINARY_DIR}/tensorstep-run-${runner} COPYONLY)
endforeach()

add_subdirectory(host)
