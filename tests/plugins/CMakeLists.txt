# The plugins that the tests load, as build/tests/plugins/lib<name>.so.
function(tensorstep_test_plugin name source)
    add_library(${name} MODULE ${source})
    target_link_libraries(${name} PRIVATE tensorstep_plugin_header)
    target_compile_definitions(${name} PRIVATE ${ARGN})
    add_dependencies(test_support ${name})
endfunction()

tensorstep_test_plugin(litert_style litert_style.cpp)
tensorstep_test_plugin(micro_style micro_style.cpp FACTOR=2)
tensorstep_test_plugin(micro_style_rebuilt micro_style.cpp FACTOR=3)
tensorstep_test_plugin(undefined_symbols undefined_symbols.cpp)
