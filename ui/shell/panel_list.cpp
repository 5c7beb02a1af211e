#include "ui/shell/panel_list.h"

#include "ui/framework/panel/target_choice.h"
#include "ui/framework/result_display/result_choices.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/graph/overlays/target_overlay.h"
#include "ui/panels/bisect/bisect_panel.h"
#include "ui/panels/breakpoints/breakpoints_panel.h"
#include "ui/panels/bytes/bytes_panel.h"
#include "ui/panels/changes/changes_panel.h"
#include "ui/panels/compare/compare_panel.h"
#include "ui/panels/explain/explain_panel.h"
#include "ui/panels/file/file_panel.h"
#include "ui/panels/findings/findings_panel.h"
#include "ui/panels/generate/generate_panel.h"
#include "ui/panels/graph/graph_panel.h"
#include "ui/panels/histogram/histogram_panel.h"
#include "ui/panels/image/image_panel.h"
#include "ui/panels/inputs/inputs_panel.h"
#include "ui/panels/inspector/inspector_panel.h"
#include "ui/panels/memory/memory_panel.h"
#include "ui/panels/node/node_panel.h"
#include "ui/panels/operators/operators_panel.h"
#include "ui/panels/outputs/outputs_panel.h"
#include "ui/panels/preprocessing/preprocessing_panel.h"
#include "ui/panels/profile/profile_panel.h"
#include "ui/panels/registrations/registrations_panel.h"
#include "ui/panels/repair/repair_panel.h"
#include "ui/panels/stack/stack_panel.h"
#include "ui/panels/tensors/table_panel.h"
#include "ui/panels/timeline/timeline_panel.h"
#include "ui/panels/values/values_panel.h"
#include "ui/panels/variables/variables_panel.h"
#include "ui/panels/watch/watch_panel.h"

namespace tensorstep::ui {

std::vector<PlacedPanel> makePanels(Session& session, OverlayCatalog& overlays)
{
    std::vector<PlacedPanel> panels;
    auto* graph = new GraphPanel(session, overlays);
    panels.push_back({graph, PanelPlace::Centre});

    // Left: what the model holds and takes.
    panels.push_back({new OperatorsPanel(session, graph->view()), PanelPlace::Left});
    panels.push_back({new TensorsPanel(session), PanelPlace::Left});
    panels.push_back({new InputsPanel(session), PanelPlace::Left});

    // Right: the selection, and the debugger's state.
    panels.push_back({new InspectorPanel(session), PanelPlace::RightUpper});
    panels.push_back({new NodePanel(session), PanelPlace::RightLower});
    panels.push_back({new WatchPanel(session), PanelPlace::RightLower});
    panels.push_back({new StackPanel(session), PanelPlace::RightLower});
    panels.push_back({new BreakpointsPanel(session), PanelPlace::RightLower});
    panels.push_back({new VariablesPanel(session), PanelPlace::RightLower});
    panels.push_back({new ChangesPanel(session), PanelPlace::RightLower, false});

    // Bottom left: the selected tensor.
    const auto colourRanges = std::make_shared<ChosenRanges>();
    panels.push_back({new ImagePanel(session, colourRanges), PanelPlace::BottomLeft});
    panels.push_back({new ValuesPanel(session), PanelPlace::BottomLeft});
    panels.push_back({new HistogramPanel(session, colourRanges), PanelPlace::BottomLeft});
    panels.push_back({new BytesPanel(session), PanelPlace::BottomLeft});
    panels.push_back({new TimelinePanel(session), PanelPlace::BottomLeft, false});
    panels.push_back({new BuffersPanel(session), PanelPlace::BottomLeft, false});
    panels.push_back({new FilePanel(session), PanelPlace::BottomLeft, false});

    // Bottom right: results and analyses.
    auto* target = new TargetChoice(&session);
    QObject::connect(target, &TargetChoice::changed, &overlays,
                     [target, &overlays] { overlays.offer(targetOverlay(target->target())); });
    QObject::connect(target, &TargetChoice::picked, &overlays,
                     [target, &overlays] { overlays.choose(targetOverlay(target->target()).id); });
    auto* results = new ResultChoices(&session);
    panels.push_back({new OutputsPanel(session, *results), PanelPlace::BottomRight});
    panels.push_back({new FindingsPanel(session, *target), PanelPlace::BottomRight, true, true});
    panels.push_back({new ExplainPanel(session), PanelPlace::BottomRight});
    panels.push_back({new RegistrationsPanel(session, *target), PanelPlace::BottomRight});
    panels.push_back({new GeneratePanel(session), PanelPlace::BottomRight, false, true});
    panels.push_back({new ComparePanel(session, overlays, *results), PanelPlace::BottomRight, false, true});
    panels.push_back({new PreprocessingPanel(session), PanelPlace::BottomRight, false, true});
    panels.push_back({new RepairPanel(session), PanelPlace::BottomRight, false, true});
    panels.push_back({new BisectPanel(session), PanelPlace::BottomRight, false, true});
    panels.push_back({new MemoryPanel(session, overlays), PanelPlace::BottomRight, false, true});
    panels.push_back({new ProfilePanel(session, overlays), PanelPlace::BottomRight, false, true});

    return panels;
}

} // namespace tensorstep::ui
