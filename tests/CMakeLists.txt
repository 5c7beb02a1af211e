# The files tests/<folder>/<name>_test.cpp make one program, <folder>_tests, and each is the test <folder>_<name>_test.

add_compile_options(-O0)
set(seconds_per_test 600)
if(CMAKE_CROSSCOMPILING)
    set(seconds_per_test 7200)
endif()

# tensorstep_test_support(NAME FOLDER libraries...): helpers for tests, and the precompiled header that they share.
function(tensorstep_test_support name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${ARGN} Qt6::Test)
    # A program can use the library's precompiled header only with the library's setting.
    target_compile_options(${name} INTERFACE -fPIC)
    target_precompile_headers(${name} PRIVATE <QTest> <QTemporaryDir> <QSignalSpy> <fmt/core.h> <deque> <random> <span>)
endfunction()

function(tensorstep_tests folder support main)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    add_executable(${folder}_tests main/${main}.cpp ${sources})
    target_link_libraries(${folder}_tests PRIVATE ${support})
    tensorstep_share_header(${folder}_tests ${support})
    set_target_properties(${folder}_tests PROPERTIES AUTOMOC ON)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_test(NAME ${folder}_${name} COMMAND ${folder}_tests ${name})
        set_tests_properties(${folder}_${name} PROPERTIES TIMEOUT ${seconds_per_test}
                             ENVIRONMENT QT_QPA_PLATFORM=offscreen
                             SKIP_REGULAR_EXPRESSION "SKIP +: [A-Za-z]+::initTestCase")
    endforeach()
endfunction()

tensorstep_test_support(test_support support tensorstep_core tensorstep_media)
# Relative to the test programs, so that compiled objects are the same in every checkout.
file(RELATIVE_PATH source_from_tests ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS SOURCE_FROM_TESTS="${source_from_tests}")

add_subdirectory(plugins)

tensorstep_tests(core test_support without_window)
tensorstep_tests(kernels test_support without_window)
tensorstep_tests(app test_support without_window)
target_link_libraries(core_tests PRIVATE fuzz_targets)
# The window's threads need no widgets, so the preset for ThreadSanitizer, which has no window, tests them too.
target_sources(core_tests PRIVATE ../ui/framework/session/job.cpp ../ui/framework/session/worker.cpp
               ../ui/framework/widgets/message_text.cpp)

add_executable(sequence_bench bench/sequence_bench.cpp)
target_link_libraries(sequence_bench PRIVATE tensorstep_core)

if(TENSORSTEP_WINDOW)
    tensorstep_test_support(ui_test_support ui_support test_support tensorstep_ui)
    target_precompile_headers(ui_test_support PRIVATE <QAction> <QApplication> <QComboBox> <QJsonObject> <QLabel>
                              <QMainWindow> <QPushButton> <QTextBrowser> <QTreeView> <QAbstractItemModelTester>)
    tensorstep_tests(ui ui_test_support with_window)

    foreach(bench graph_bench tensor_views_bench)
        add_executable(${bench} bench/${bench}.cpp)
        target_link_libraries(${bench} PRIVATE ui_test_support)
        tensorstep_share_header(${bench} ui_test_support)
    endforeach()
endif()
