file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(tensorstep ${sources})
set_target_properties(tensorstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tensorstep PRIVATE tensorstep_core tensorstep_media CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(parser.cpp PROPERTIES COMPILE_DEFINITIONS TENSORSTEP_VERSION="${PROJECT_VERSION}"
                            SKIP_PRECOMPILE_HEADERS ON)
# Parsing arguments and printing gain nothing from more, and their libraries are slow to optimize.
target_compile_options(tensorstep PRIVATE $<$<CONFIG:Release>:-O1>)
