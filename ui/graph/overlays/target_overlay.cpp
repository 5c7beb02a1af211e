#include "ui/graph/overlays/target_overlay.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"

#include <map>

namespace tensorstep::ui {
namespace {

/// A collapsed group shows the last of these that it holds.
enum class NodeFate : uint8_t { Runs, Delegated, NotDelegated, Left, Differs, Limited, Refused };

struct FateLook {
    Overlay::Key key;
    QString badge;
};

FateLook lookOf(NodeFate fate, Target target)
{
    const Theme& colours = Theme::light();
    switch (fate) {
    case NodeFate::Runs: return {{colours.done, "Runs"}};
    case NodeFate::Delegated: return {{colours.done, "Delegated, with its partition"}};
    case NodeFate::NotDelegated: return {{categoryColour(0), "Supported, but stays on the CPU"}, "stays"};
    case NodeFate::Left:
        return target == Target::Gpu ? FateLook{{colours.warning, "Not supported, so on the CPU"}, "CPU"}
                                     : FateLook{{categoryColour(0), "Left to the built-in kernels"}, "built-in"};
    case NodeFate::Differs: return {{colours.warning, "Computes another result"}, "differs"};
    case NodeFate::Limited: return {{colours.warning, "Only in MediaPipe"}, "MediaPipe"};
    default: return {{colours.error, "Refused"}, "refused"};
    }
}

NodeFate fateOf(const Refusal& refusal)
{
    switch (refusal.effect) {
    case Refusal::Effect::FallsBack: return NodeFate::Left;
    case Refusal::Effect::Differs: return NodeFate::Differs;
    case Refusal::Effect::Limited: return NodeFate::Limited;
    default: return NodeFate::Refused;
    }
}

Overlay targetFates(const OverlayInput& input, Target target)
{
    const TargetCheck check = checkTarget(*input.model, target);
    const std::vector<std::optional<Refusal>>& refusals = check.nodes[input.subgraph];
    const bool isDelegate = target == Target::Gpu || target == Target::Xnnpack;
    Overlay overlay{.marks = std::vector<Overlay::Mark>(refusals.size())};
    std::vector<std::optional<NodeFate>> fates(refusals.size(),
                                               isDelegate ? std::nullopt : std::optional(NodeFate::Runs));

    int number = 0;
    for (const DelegatePartition& partition : check.partitions) {
        if (partition.subgraph == input.subgraph) {
            for (const int node : partition.nodes) {
                fates[node] = partition.isDelegated ? NodeFate::Delegated : NodeFate::NotDelegated;
                overlay.marks[node].text = QString("%1 %2").arg(target == Target::Gpu ? "GPU" : "XNNPACK").arg(number);
            }
            ++number;
        }
    }
    for (size_t node = 0; node < refusals.size(); ++node) {
        fates[node] = refusals[node] ? fateOf(*refusals[node]) : fates[node];
    }
    for (const Refusal& refusal : check.ofModel) {
        if (refusal.node && refusal.node->subgraph == input.subgraph) {
            fates[refusal.node->node] = NodeFate::Refused;
        }
    }

    std::map<NodeFate, FateLook> looks;
    for (size_t node = 0; node < fates.size(); ++node) {
        if (const std::optional<NodeFate> fate = fates[node]) {
            const FateLook& look = looks.contains(*fate) ? looks[*fate] : looks[*fate] = lookOf(*fate, target);
            overlay.marks[node] = {look.key.colour, fate == NodeFate::Delegated ? overlay.marks[node].text : look.badge,
                                   static_cast<double>(*fate)};
        }
    }
    for (const auto& [fate, look] : looks) {
        overlay.legend.push_back(look.key);
    }
    const bool refusesModel = !check.blockingCodes.empty() || std::ranges::any_of(check.ofModel, &Refusal::stopsModel);
    overlay.note =
        refusesModel ? "The whole model is refused: see Registrations" : "Registrations says what is not checked";
    return overlay;
}

} // namespace

OverlaySource targetOverlay(Target target)
{
    return {toText(toString(Target(target.runtime))), "On " + toText(titleOf(target)),
            [target](const OverlayInput& input, const CancelFlag&) { return targetFates(input, target); }};
}

} // namespace tensorstep::ui
