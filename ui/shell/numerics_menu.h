#pragma once

namespace tensorstep::ui {

class Session;
struct Menus;

/// The choice of whose arithmetic runs, in the Engine menu and on the toolbar.
void addNumericsMenu(Session& session, const Menus& menus);

} // namespace tensorstep::ui
