#pragma once

class QMenu;

namespace tensorstep::ui {

class MainWindow;

/// The entries that take the keyboard to a panel: by name, the next, the previous, and the graph.
void addPanelNavigation(MainWindow& window, QMenu& menu);
/// The switches that open and close each place's panels, and the one that maximizes a panel. The menu bar's corner
/// repeats them, so that closed panels can be found.
void addPlaceToggles(MainWindow& window, QMenu& menu);

} // namespace tensorstep::ui
