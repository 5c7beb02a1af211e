tensorstep_library(model PUBLIC tensorstep_base PRIVATE ZLIB::ZLIB flatbuffers::flatbuffers)

# Each schema is embedded in binary form, and read by reflection.
file(GLOB schema_files CONFIGURE_DEPENDS schema/*.fbs)
foreach(schema tflite metadata conversion litertlm)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/${schema}_bfbs_generated.h)
    add_custom_command(OUTPUT ${header} DEPENDS ${schema_files} VERBATIM
        COMMAND flatbuffers::flatc --cpp --binary --schema --bfbs-gen-embed --no-warnings
                -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/schema/${schema}.fbs)
    target_sources(tensorstep_model PRIVATE ${header})
endforeach()
target_include_directories(tensorstep_model SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
