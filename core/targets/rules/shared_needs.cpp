#include "core/targets/rules/shared_needs.h"

#include <algorithm>
#include <cmath>

namespace tensorstep::targets {
namespace {

/// Without the last `skipped` axes.
bool broadcast(const TensorInfo& a, const TensorInfo& b, int skipped)
{
    for (int axis = -1 - skipped; -axis <= std::min(a.shape.rank(), b.shape.rank()); --axis) {
        if (extentOf(a, axis) != extentOf(b, axis) && extentOf(a, axis) != 1 && extentOf(b, axis) != 1) {
            return false;
        }
    }
    return true;
}

} // namespace

bool biasScaleFits(const NodeFacts& node)
{
    const auto scaleOf = [](const TensorInfo& info) { return static_cast<double>(info.quantization.scale()); };
    const double difference = std::abs(scaleOf(node.input(0)) * scaleOf(node.input(1)) - scaleOf(node.input(2)));
    return !node.has(2) || node.input(1).quantization.isPerChannel() || difference / scaleOf(node.output()) <= 0.02;
}

bool hardSwishScalesFit(const NodeFacts& node)
{
    return !node.input(0).quantization.isAffine() ||
           node.input(0).quantization.scale() / 128 < node.output().quantization.scale();
}

bool matricesFit(const NodeFacts& node)
{
    return extentOf(node.input(0), node.options().flag("adj_x") ? -2 : -1) ==
               extentOf(node.input(1), node.options().flag("adj_y") ? -1 : -2) &&
           broadcast(node.input(0), node.input(1), 2);
}

bool inputsBroadcast(const NodeFacts& node)
{
    return broadcast(node.input(0), node.input(1), 0);
}

} // namespace tensorstep::targets
