#pragma once

#include "core/analysis/memory/memory.h"
#include "ui/framework/widgets/plot.h"

namespace tensorstep::ui {

/// One plan as offset against time. Refers to the report, which must outlive it.
class ArenaChart {
public:
    ArenaChart(const Lifetimes& lifetimes, const ArenaPlan& plan);

    /// Sets `chosen` and the blocks that overwrite it apart. `topBytes` is the height to show, the same for every plan.
    PlotContent content(std::optional<int> chosen, int64_t topBytes) const;
    /// The top of the plan, which also names a smaller one, and the step that runs next.
    std::vector<PlotMarker> markers(std::optional<int> nextStep, int64_t tightestBytes) const;

    QRectF areaOf(int block) const;
    /// The smallest block at this point of the chart.
    std::optional<int> blockAt(QPointF point) const;
    std::optional<NodeId> nodeAt(double x) const;

private:
    double xOf(int step) const { return step + firstX_; }
    double yOf(int64_t bytes) const;

    const Lifetimes* lifetimes_;
    const ArenaPlan* plan_;
    /// Without calls, x is the node's number, and the inputs are at -1.
    int firstX_;
    bool inMebibytes_;
};

} // namespace tensorstep::ui
