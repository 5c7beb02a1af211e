#pragma once

// Each asks for one change to what is selected, and makes it. They throw an Error when the selection does not suit.

#include "ui/framework/session/session.h"

namespace tensorstep::ui {

void askNodesInFloat(Session& session, QWidget* parent);
void askQuantization(Session& session, QWidget* parent);
void askInputShapes(Session& session, QWidget* parent);

} // namespace tensorstep::ui
