#pragma once

#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class MainWindow;

/// The Debug menu and its part of the toolbar, undoing edits, and the choice of kernels.
SharedActions addDebugActions(MainWindow& window, const Menus& menus);

} // namespace tensorstep::ui
