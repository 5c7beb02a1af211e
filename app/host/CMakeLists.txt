set(host_folder ${PROJECT_BINARY_DIR}/libexec/tensorstep)

add_executable(tensorstep-host main.cpp)
target_link_libraries(tensorstep-host PRIVATE tensorstep_plugin_host tensorstep_flex)
# It starts once for each run, and needs few of the libraries that the core names.
target_link_options(tensorstep-host PRIVATE LINKER:--as-needed)
set_target_properties(tensorstep-host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${host_folder})

foreach(module litert_shape micro_shape)
    add_library(${module} MODULE ${PROJECT_SOURCE_DIR}/core/plugin/host/shapes/${module}.cpp)
    target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${module} PRIVATE tensorstep_plugin_header)
    set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${host_folder})
    add_dependencies(tensorstep-host ${module})
endforeach()

# Whatever can make an engine needs it, except the fuzzer, which loads no library.
if(NOT TENSORSTEP_FUZZ)
    add_dependencies(tensorstep_core tensorstep-host)
endif()
