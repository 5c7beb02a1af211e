# Image files are read through Qt, for the command line too.
file(GLOB media_sources CONFIGURE_DEPENDS framework/media/*.cpp)
add_library(tensorstep_media STATIC ${media_sources})
target_link_libraries(tensorstep_media PUBLIC tensorstep_io Qt6::Gui)

if(NOT TENSORSTEP_WINDOW)
    return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
list(FILTER sources EXCLUDE REGEX "/ui/framework/media/")
add_library(tensorstep_ui STATIC ${headers})
tensorstep_add_sources(tensorstep_ui ${sources} ALONE "/plot.cpp")
set_target_properties(tensorstep_ui PROPERTIES AUTOMOC ON)
target_link_libraries(tensorstep_ui
    PUBLIC tensorstep_core tensorstep_media Qt6::Widgets Qt6::Svg
    PRIVATE plain::qcustomplot Qt6::PrintSupport)
if(Qt6_VERSION VERSION_GREATER_EQUAL 6.5)
    # mold exports whatever a library refers to, in spite of the script.
    target_link_options(tensorstep_ui INTERFACE
                        -fuse-ld=bfd LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/own_templates.map)
endif()
# Widget code spends its time inside Qt. A file with hot loops of its own asks for more below.
target_compile_options(tensorstep_ui PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(tensorstep_ui PRIVATE
    <QAbstractItemModel> <QAction> <QApplication> <QBoxLayout> <QCheckBox> <QComboBox> <QDialog> <QFileInfo>
    <QHeaderView> <QJsonArray> <QJsonObject> <QLabel> <QLineEdit> <QMenu> <QMouseEvent> <QPainter> <QPushButton>
    <QSpinBox> <QTimer> <QToolBar> <QToolButton> <QTreeView> ${TENSORSTEP_COMMON_HEADERS})

file(GLOB resources CONFIGURE_DEPENDS ../resources/icons/* ../resources/samples/*)
qt_add_resources(tensorstep_ui resources PREFIX / BASE ../resources FILES ${resources})
