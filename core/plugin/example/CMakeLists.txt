add_library(mish MODULE mish.cpp)
target_link_libraries(mish PRIVATE tensorstep_plugin_header)
set_target_properties(mish PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# So that building only the program builds the example too.
add_dependencies(tensorstep_plugin mish)
