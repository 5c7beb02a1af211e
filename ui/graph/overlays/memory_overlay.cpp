#include "ui/graph/overlays/memory_overlay.h"

#include "core/analysis/memory/lifetimes.h"
#include "core/base/text.h"
#include "ui/framework/widgets/text.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

Overlay liveBytes(const OverlayInput& input, const CancelFlag& /*cancel*/)
{
    Lifetimes lifetimes = traceLifetimes(*input.model, input.snapshot ? input.snapshot->entry : 0);
    if (lifetimes.stepOfNode[input.subgraph].empty()) {
        lifetimes = traceLifetimes(*input.model, input.subgraph);
    }
    std::vector<double> bytes;
    for (const int step : lifetimes.stepOfNode[input.subgraph]) {
        bytes.push_back(static_cast<double>(lifetimes.liveBytes[step]));
    }
    const auto format = [](double value) { return toText(formatBytes(std::llround(value))); };
    Overlay overlay = gradientOverlay(bytes, {.format = format});
    overlay.note = "Activations only";
    return overlay;
}

} // namespace

OverlaySource liveBytesOverlay()
{
    return {"memory", "Live bytes", liveBytes};
}

} // namespace tensorstep::ui
