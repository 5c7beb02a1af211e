#pragma once

class QMenu;

namespace tensorstep::ui {

class MainWindow;

/// The entries that take the keyboard to a panel: by name, the next, the previous, and the graph.
void addPanelNavigation(MainWindow& window, QMenu& menu);

} // namespace tensorstep::ui
