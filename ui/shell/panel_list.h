#pragma once

#include <cstdint>
#include <vector>

namespace tensorstep::ui {

class OverlayCatalog;
class Panel;
class Session;

/// The panels of a place are tabs of one another, and come and go together.
enum class PanelPlace : uint8_t { Centre, Left, RightUpper, RightLower, BottomLeft, BottomRight };

struct PlacedPanel {
    Panel* panel = nullptr;
    PanelPlace place = PanelPlace::Centre;
    /// Otherwise it waits in the View menu until it is asked for.
    bool comesWithPlace = true;
    /// Whether it gets the whole bottom of the window when it is asked for.
    bool isWide = false;
};

/// Every panel of the window. Within a place they are tabs, in this order, with the first in front.
std::vector<PlacedPanel> makePanels(Session& session, OverlayCatalog& overlays);

} // namespace tensorstep::ui
