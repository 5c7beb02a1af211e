tensorstep_library(plugin ALONE "/(example|exports)/"
                   PUBLIC tensorstep_runtime tensorstep_plugin_header PRIVATE tensorstep_kernels)
set_source_files_properties(example/mish.cpp PROPERTIES HEADER_FILE_ONLY ON)

# Plugins leave TFLite's helpers undefined, so whatever links the host exports them. Nothing of ours calls most of them:
# naming one symbol of each file in exports/ makes the linker take that file from the archive.
target_link_options(tensorstep_plugin INTERFACE
    LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports/symbols.list
    LINKER:--undefined=TfLiteIntArrayCreate
    LINKER:--undefined=_ZN6tflite14HaveSameShapesEPK12TfLiteTensorS2_
    LINKER:--undefined=_ZN6tflite12RuntimeShapeD1Ev
    LINKER:--undefined=_ZN6tflite13DynamicBuffer9AddStringEPKcm)

add_library(tensorstep_plugin_header INTERFACE)
target_include_directories(tensorstep_plugin_header INTERFACE include)

add_subdirectory(example)
