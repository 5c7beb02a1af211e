#pragma once

namespace tensorstep::ui {

class MainWindow;
struct Menus;

/// Menus that save or copy any chart that is on screen, as its context menu does.
void addChartMenus(MainWindow& window, const Menus& menus);

} // namespace tensorstep::ui
