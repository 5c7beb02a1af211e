#include "ui/shell/panel_list.h"

#include "ui/bytes/bytes_panel.h"
#include "ui/bytes/file_panel.h"
#include "ui/compare/compare_panel.h"
#include "ui/debugging/breakpoints_panel.h"
#include "ui/debugging/node_panel.h"
#include "ui/debugging/stack_panel.h"
#include "ui/debugging/variables_panel.h"
#include "ui/debugging/watch_panel.h"
#include "ui/explain/explain_panel.h"
#include "ui/findings/findings_panel.h"
#include "ui/graph/graph_panel.h"
#include "ui/histogram/histogram_panel.h"
#include "ui/image/image_panel.h"
#include "ui/inputs/inputs_panel.h"
#include "ui/inspector/inspector_panel.h"
#include "ui/memory/memory_panel.h"
#include "ui/operators/operators_panel.h"
#include "ui/outputs/outputs_panel.h"
#include "ui/profile/profile_panel.h"
#include "ui/registrations/registrations_panel.h"
#include "ui/tensors/table_panel.h"
#include "ui/values/values_panel.h"

namespace tensorstep::ui {

std::vector<PlacedPanel> makePanels(Session& session)
{
    std::vector<PlacedPanel> panels;
    panels.push_back({new GraphPanel(session), PanelPlace::Centre});

    // Left: what the model holds and takes.
    panels.push_back({new OperatorsPanel(session), PanelPlace::Left});
    panels.push_back({new TensorsPanel(session), PanelPlace::Left});
    panels.push_back({new InputsPanel(session), PanelPlace::Left});

    // Right: the selection, and the debugger's state.
    panels.push_back({new InspectorPanel(session), PanelPlace::RightUpper});
    panels.push_back({new NodePanel(session), PanelPlace::RightLower});
    panels.push_back({new WatchPanel(session), PanelPlace::RightLower});
    panels.push_back({new StackPanel(session), PanelPlace::RightLower});
    panels.push_back({new BreakpointsPanel(session), PanelPlace::RightLower});
    panels.push_back({new VariablesPanel(session), PanelPlace::RightLower});

    // Bottom left: the selected tensor.
    const auto colourRanges = std::make_shared<ChosenRanges>();
    panels.push_back({new ImagePanel(session, colourRanges), PanelPlace::BottomLeft});
    panels.push_back({new ValuesPanel(session), PanelPlace::BottomLeft});
    panels.push_back({new HistogramPanel(session, colourRanges), PanelPlace::BottomLeft});
    panels.push_back({new BytesPanel(session), PanelPlace::BottomLeft});
    panels.push_back({new BuffersPanel(session), PanelPlace::BottomLeft, false});
    panels.push_back({new FilePanel(session), PanelPlace::BottomLeft, false});

    // Bottom right: results and analyses.
    panels.push_back({new OutputsPanel(session), PanelPlace::BottomRight});
    panels.push_back({new FindingsPanel(session), PanelPlace::BottomRight});
    panels.push_back({new ExplainPanel(session), PanelPlace::BottomRight});
    panels.push_back({new RegistrationsPanel(session), PanelPlace::BottomRight});
    panels.push_back({new ComparePanel(session), PanelPlace::BottomRight, false});
    panels.push_back({new MemoryPanel(session), PanelPlace::BottomRight, false});
    panels.push_back({new ProfilePanel(session), PanelPlace::BottomRight, false});

    return panels;
}

} // namespace tensorstep::ui
