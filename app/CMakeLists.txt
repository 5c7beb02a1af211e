file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(tensorstep ${sources})
set_target_properties(tensorstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tensorstep PRIVATE tensorstep_core tensorstep_media CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(parser.cpp window/application.cpp PROPERTIES
                            COMPILE_DEFINITIONS TENSORSTEP_VERSION="${PROJECT_VERSION}")
# Parsing arguments and printing gain nothing from more, and their libraries are slow to optimize.
add_compile_options($<$<CONFIG:Release>:-O1>)
target_compile_options(tensorstep PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitized>:-O0>)

if(TENSORSTEP_WINDOW)
    file(GLOB window_sources CONFIGURE_DEPENDS window/*.cpp)
    add_library(tensorstep_window STATIC ${window_sources})
    target_link_libraries(tensorstep_window PRIVATE tensorstep_ui)
    target_link_libraries(tensorstep PRIVATE tensorstep_window)
    set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS TENSORSTEP_WINDOW)
endif()
