#pragma once

#include "ui/framework/session/session.h"

class QAction;

namespace tensorstep::ui {

/// Writes the model with its changes and its edited constants.
QAction* makeSaveModelAction(Session& session, QWidget* parent);
/// Writes some nodes as a model, with their values and a script.
QAction* makeCutAction(Session& session, QWidget* parent);

} // namespace tensorstep::ui
