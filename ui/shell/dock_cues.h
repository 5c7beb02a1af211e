#pragma once

namespace tensorstep::ui {

class Docks;
class Session;

/// Offers each place of the window when the session has something for it to show.
void followCues(Session& session, Docks& docks);

} // namespace tensorstep::ui
