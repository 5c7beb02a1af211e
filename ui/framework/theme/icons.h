#pragma once

#include "ui/framework/theme/theme.h"

#include <QIcon>

namespace tensorstep::ui {

/// resources/icons/<name>.svg, with its `currentColor` following a colour of the theme in force.
QIcon icon(const QString& name, QColor Theme::* colour = &Theme::text);

} // namespace tensorstep::ui
