#pragma once

class QMenu;
class QToolBar;

namespace tensorstep::ui {

class GraphView;

/// Adds zoom buttons and the menu of switches to `bar`, and returns that menu.
QMenu* addViewControls(GraphView& view, QToolBar& bar);

} // namespace tensorstep::ui
