#pragma once

#include "core/layout/queries.h"
#include "ui/graph/overlays/overlay.h"

#include <map>
#include <set>

namespace tensorstep::ui {

/// The state of the nodes in one box, taken together.
struct BoxStatus {
    NodeState state = NodeState::NotRun;
    /// The node that is next, calling or failed, or -1.
    int activeNode = -1;
    int doneNodes = 0;
    bool hasBreakpoint = false;
    bool isFlex = false;
    bool isNull = false;
    bool dependsOnSupplied = false;
};

/// Everything painted on a scene that can change while its layout stays. Boxes are those of that scene.
struct Decoration {
    /// Any of these three may be null.
    SnapshotPtr snapshot;
    std::shared_ptr<const SupportTable> support;
    OverlayPtr overlay;
    std::set<NodeId> breakpoints;

    /// With a selected tensor, the box where it is made or listed.
    int selectedBox = -1;
    int selectedTensor = -1;
    int selectedFrame = -1;
    /// Ascending.
    std::vector<int> matchedBoxes;
    /// For each box, or empty. Boxes that are no kin of the selected one fade.
    std::vector<layout::Kinship> lineage;
    /// For each box, or empty for all: those to paint.
    std::vector<bool> included;
    /// By box, what `statusOf` and `markOf` found for groups, which may hold any number of nodes. Whoever changes the
    /// other fields empties it.
    mutable struct {
        std::map<int, BoxStatus> statuses;
        std::map<int, const Overlay::Mark*> marks;
    } memo;

    int selectedNodeBox() const { return selectedTensor < 0 ? selectedBox : -1; }
    bool includes(int box) const { return included.empty() || included[box]; }
    bool fades(int box) const { return !lineage.empty() && lineage[box] == layout::Kinship::None; }
    bool hasStepped() const { return snapshot && snapshot->execution.step > 0; }
};

BoxStatus statusOf(const layout::Scene& scene, const Decoration& decoration, int box);
/// Null when the box has no value in the overlay.
const Overlay::Mark* markOf(const layout::Scene& scene, const Decoration& decoration, int box);
/// "done", "next", "not run"
std::string_view nameOf(NodeState state);
/// The shape that the tensor has in this run, or else in the file.
std::string currentShapeLabel(const layout::Scene& scene, const Decoration& decoration, int tensor);

} // namespace tensorstep::ui
