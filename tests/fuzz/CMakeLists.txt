add_library(fuzz_targets STATIC model_target.cpp targets.cpp)
target_link_libraries(fuzz_targets PUBLIC tensorstep_core)

# Every build compiles and lints the entry, although only Clang can link it.
add_library(fuzz_entry OBJECT libfuzzer_entry.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)

if(TENSORSTEP_FUZZ)
    add_executable(fuzzer)
    target_link_libraries(fuzzer PRIVATE fuzz_entry)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
