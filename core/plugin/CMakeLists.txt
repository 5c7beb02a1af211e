tensorstep_library(plugin EXCEPT "/plugin/(example|host)/" PUBLIC tensorstep_foreign tensorstep_plugin_header)

# What only the child process needs. Plugins leave TFLite's helpers undefined, so it exports them. Nothing of ours calls
# most of them, and from an archive the linker would drop them.
file(GLOB host CONFIGURE_DEPENDS host/*.cpp host/exports/*.cpp)
add_library(tensorstep_plugin_host OBJECT)
tensorstep_add_sources(tensorstep_plugin_host ${host})
tensorstep_share_header(tensorstep_plugin_host tensorstep_base)
target_link_libraries(tensorstep_plugin_host PUBLIC tensorstep_plugin tensorstep_kernels)
target_link_options(tensorstep_plugin_host INTERFACE
                    LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/host/exports/symbols.list)

add_library(tensorstep_plugin_header INTERFACE)
target_include_directories(tensorstep_plugin_header INTERFACE include)

add_subdirectory(example)
