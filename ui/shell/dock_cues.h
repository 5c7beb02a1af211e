#pragma once

namespace tensorstep::ui {

class Docks;
class OutputsPanel;
class Session;

/// Offers each place of the window when the session has something for it to show, and the whole window to a
/// result on the user's picture.
void followCues(Session& session, Docks& docks, const OutputsPanel& outputs);

} // namespace tensorstep::ui
