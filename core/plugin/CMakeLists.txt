tensorstep_library(plugin EXCEPT "/plugin/(example|host/exports|host/shapes)/"
                   PUBLIC tensorstep_foreign tensorstep_plugin_header)

# Plugins leave TFLite's helpers undefined, so the host exports them. Nothing of ours calls most of them, and from an
# archive the linker would drop them.
file(GLOB exports CONFIGURE_DEPENDS host/exports/*.cpp)
add_library(tensorstep_plugin_exports OBJECT)
tensorstep_add_sources(tensorstep_plugin_exports ${exports})
target_precompile_headers(tensorstep_plugin_exports REUSE_FROM tensorstep_base)
target_link_libraries(tensorstep_plugin_exports PUBLIC tensorstep_plugin tensorstep_kernels)
target_link_options(tensorstep_plugin_exports INTERFACE
                    LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/host/exports/symbols.list)

add_library(tensorstep_plugin_header INTERFACE)
target_include_directories(tensorstep_plugin_header INTERFACE include)

add_subdirectory(example)
