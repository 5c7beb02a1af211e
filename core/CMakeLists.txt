# Each folder may use those before it.
foreach(folder base platform model runtime kernels foreign flex targets plugin io layout rewrite scenario debug analysis)
    add_subdirectory(${folder})
endforeach()

add_library(tensorstep_core INTERFACE)
target_link_libraries(tensorstep_core INTERFACE tensorstep_analysis tensorstep_layout)
