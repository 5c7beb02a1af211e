#pragma once

#include "ui/framework/panel/panel.h"
#include "ui/framework/theme/theme.h"

namespace tensorstep::ui {

class Docks;
class MainWindow;

/// Moving the selection, the panels, the theme, and Help.
void addViewActions(MainWindow& window, const Menus& menus, Docks& docks);

ThemeMode rememberedThemeMode();

} // namespace tensorstep::ui
