tensorstep_library(model ALONE "operator_description|model_json"
                   PUBLIC tensorstep_platform PRIVATE ZLIB::ZLIB flatbuffers::flatbuffers)

# Each schema is embedded in binary form, and read by reflection.
file(GLOB schema_files CONFIGURE_DEPENDS schema/*.fbs)
foreach(schema tflite metadata conversion compression litertlm)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/${schema}_bfbs_generated.h)
    add_custom_command(OUTPUT ${header} DEPENDS ${schema_files} VERBATIM
        COMMAND ${FLATC} --cpp --binary --schema --bfbs-builtins --bfbs-gen-embed --no-warnings
                -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/schema/${schema}.fbs)
    target_sources(tensorstep_model PRIVATE ${header})
endforeach()
target_include_directories(tensorstep_model SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The table of operator descriptions becomes a string literal.
file(READ operator_descriptions.tsv descriptions)
file(CONFIGURE OUTPUT operator_descriptions.inc CONTENT "R\"table(@descriptions@)table\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS operator_descriptions.tsv)
set_source_files_properties(operator_description.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
