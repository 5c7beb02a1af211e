#pragma once

#include "core/scenario/engine.h"

class QWidget;

namespace tensorstep::ui {

class Session;

/// Lets the user change the engine's settings, and remembers all but the seed and the limits.
void showEngineDialog(Session& session, QWidget* parent);

/// The defaults, with what that dialog has remembered.
EngineOptions rememberedEngineOptions();

} // namespace tensorstep::ui
