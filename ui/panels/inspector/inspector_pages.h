#pragma once

// The inspector's text, as HTML for a DetailsView.

#include "ui/framework/session/session.h"

namespace tensorstep::ui {

/// The one command of these pages that is not a panel's id: run until the selected tensor is computed.
inline constexpr auto kRunThere = "runThere";

QString nodePage(const Session& session, NodeId id);
QString tensorPage(const Session& session, TensorId id);
/// The model, and one subgraph's interface.
QString overviewPage(const Session& session, int subgraph);

} // namespace tensorstep::ui
