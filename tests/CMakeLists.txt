# Every tests/<folder>/<name>_test.cpp is one Qt Test program, built as target and test <folder>_<name>_test.

add_compile_options(-O0)

# tensorstep_test_support(NAME FOLDER libraries...): helpers for tests, and the precompiled header that they share.
function(tensorstep_test_support name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN} Qt6::Test)
    target_precompile_headers(${name} PRIVATE <QTest> <QTemporaryDir> <QSignalSpy> <fmt/core.h> <deque> <random> <span>)
endfunction()

function(tensorstep_tests folder support)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        set(target ${folder}_${name})
        add_executable(${target} ${source})
        target_link_libraries(${target} PRIVATE ${support})
        target_precompile_headers(${target} REUSE_FROM ${support})
        set_target_properties(${target} PROPERTIES AUTOMOC ON)
        add_test(NAME ${target} COMMAND ${target})
        set_tests_properties(${target} PROPERTIES TIMEOUT 600 ENVIRONMENT QT_QPA_PLATFORM=offscreen)
    endforeach()
endfunction()

tensorstep_test_support(test_support support tensorstep_core tensorstep_media)
# Relative to the test programs, so that compiled objects are the same in every checkout.
file(RELATIVE_PATH source_from_tests ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS SOURCE_FROM_TESTS="${source_from_tests}")

add_subdirectory(plugins)

tensorstep_tests(core test_support)
tensorstep_tests(kernels test_support)
tensorstep_tests(app test_support)
target_link_libraries(core_mutation_test PRIVATE fuzz_targets)

if(TENSORSTEP_WINDOW)
    tensorstep_test_support(ui_test_support ui_support test_support tensorstep_ui)
    target_precompile_headers(ui_test_support PRIVATE <QAction> <QApplication> <QComboBox> <QJsonObject> <QLabel>
                              <QMainWindow> <QPushButton> <QTextBrowser> <QTreeView> <QAbstractItemModelTester>)
    tensorstep_tests(ui ui_test_support)

    foreach(bench graph_bench tensor_views_bench)
        add_executable(${bench} bench/${bench}.cpp)
        target_link_libraries(${bench} PRIVATE ui_test_support)
        target_precompile_headers(${bench} REUSE_FROM ui_test_support)
    endforeach()
endif()
