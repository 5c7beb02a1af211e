# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.

include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})
set(docs ${data}/doc/tensorstep)

install(TARGETS tensorstep)
install(PROGRAMS ${PROJECT_BINARY_DIR}/tensorstep-run-litert ${PROJECT_BINARY_DIR}/tensorstep-run-adb TYPE BIN)
# The program looks for these by this path from its own folder's parent.
cmake_path(GET CMAKE_INSTALL_BINDIR PARENT_PATH above_program)
cmake_path(APPEND above_program libexec/tensorstep OUTPUT_VARIABLE host_folder)
install(TARGETS tensorstep-host litert_shape micro_shape DESTINATION ${host_folder})
install(FILES packaging/completion.bash DESTINATION ${data}/bash-completion/completions RENAME tensorstep)
install(FILES packaging/copyright LICENSE DESTINATION ${docs})
install(DIRECTORY docs/ DESTINATION ${docs})

# Written while installing, so that it describes the very program that is installed.
set(manual ${PROJECT_BINARY_DIR}/tensorstep.1.gz)
install(CODE "execute_process(COMMAND \"${PROJECT_SOURCE_DIR}/packaging/write_manual.sh\" \"$<TARGET_FILE:tensorstep>\"
                              COMMAND gzip -9n OUTPUT_FILE \"${manual}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(DIRECTORY core/plugin/include/tensorstep TYPE INCLUDE)
install(FILES core/plugin/example/mish.cpp DESTINATION ${docs}/examples)
install(TARGETS mish LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tensorstep)
install(DIRECTORY resources/samples resources/pictures DESTINATION ${data}/tensorstep)

if(TENSORSTEP_WINDOW)
    install(FILES packaging/desktop/tensorstep.desktop DESTINATION ${data}/applications)
    install(FILES packaging/desktop/org.tensorstep.TensorStep.metainfo.xml DESTINATION ${data}/metainfo)
    install(FILES packaging/desktop/mime.xml DESTINATION ${data}/mime/packages RENAME tensorstep.xml)
    install(FILES resources/icons/tensorstep.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
    # Loaded at run time, so dpkg-shlibdeps does not find them.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core, qt6-image-formats-plugins, qt6-qpa-plugins")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "hicolor-icon-theme, shared-mime-info")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "qt6-wayland")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tensorstep)
set(CPACK_PACKAGE_CONTACT "The TensorStep project" CACHE STRING "The package's maintainer, as Name <address>")
set(CPACK_PACKAGE_DESCRIPTION
    "TensorStep draws a .tflite model as a graph, runs it one node at a time,
and keeps every tensor for inspection, in a window or on the command line.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
