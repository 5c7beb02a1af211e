#pragma once

#include <cstdint>
#include <vector>

namespace tensorstep::ui {

class OverlayCatalog;
class Panel;
class Session;

enum class PanelPlace : uint8_t { Centre, Left, RightUpper, RightLower, BottomLeft, BottomRight };

struct PlacedPanel {
    Panel* panel = nullptr;
    PanelPlace place = PanelPlace::Centre;
    /// Otherwise it waits in the View menu until it is asked for.
    bool shownAtFirst = true;
};

/// Every panel of the window. Within a place they are tabs, in this order, with the first in front.
std::vector<PlacedPanel> makePanels(Session& session, OverlayCatalog& overlays);

} // namespace tensorstep::ui
