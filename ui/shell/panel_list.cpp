#include "ui/shell/panel_list.h"

#include "ui/graph/graph_panel.h"
#include "ui/image/image_panel.h"
#include "ui/inputs/inputs_panel.h"
#include "ui/outputs/outputs_panel.h"

namespace tensorstep::ui {

std::vector<PlacedPanel> makePanels(Session& session)
{
    std::vector<PlacedPanel> panels;
    panels.push_back({new GraphPanel(session), PanelPlace::Centre});

    // Left: what the model holds and takes.
    panels.push_back({new InputsPanel(session), PanelPlace::Left});

    // Right: the selection, and the debugger's state.

    // Bottom left: the selected tensor.
    const auto colourRanges = std::make_shared<ChosenRanges>();
    panels.push_back({new ImagePanel(session, colourRanges), PanelPlace::BottomLeft});

    // Bottom right: results and analyses.
    panels.push_back({new OutputsPanel(session), PanelPlace::BottomRight});

    return panels;
}

} // namespace tensorstep::ui
