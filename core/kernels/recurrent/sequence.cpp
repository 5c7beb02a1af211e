#include "core/kernels/recurrent/sequence.h"

namespace tensorstep::kernels {

Pass Pass::singleStep(const Node& node)
{
    node.requireRank(0, 2);
    return {.rows = {node.input(0).shape()[0]}};
}

Pass Pass::forward(const Node& node)
{
    node.requireRank(0, 3);
    const Shape& shape = node.input(0).shape();
    return {.rows = {shape[0], shape[1]}, .timeMajor = node.options().flag("time_major")};
}

int64_t Pass::depthOf(const Node& node, int position) const
{
    node.requireRank(position, rows.rank() + 1);
    const int64_t depth = node.input(position).shape().back();
    node.requireShape(position, shapeWithDepth(depth));
    return depth;
}

Shape Pass::shapeWithDepth(int64_t depth) const
{
    Shape shape = rows;
    shape.push_back(depth);
    return shape;
}

void Pass::forEachRow(const Node& node, const std::function<void(int64_t, int64_t)>& visit) const
{
    const int64_t count = rows.count();
    for (int64_t i = 0; i < checkedProduct(laps, count); ++i) {
        node.pollCancel();
        const int64_t row = backward ? count - 1 - i % count : i % count;
        visit(timeMajor ? row % batches() : row / rows[1], row);
    }
}

void runBothWays(Node& node, int auxiliary, int auxiliaryWeights, const std::function<Tensor(const Pass&)>& run)
{
    const bool merged = node.options().flag("merge_outputs");
    require(node.outputCount() == (merged ? 1 : 2), "it has {} outputs, expected {}", node.outputCount(),
            merged ? 1 : 2);
    Pass pass = Pass::forward(node);
    pass.auxiliary = node.hasInput(auxiliaryWeights) ? auxiliary : kAbsent;
    const Tensor forward = run(pass);
    pass.backward = true;
    pass.input = node.hasInput(auxiliary) && pass.auxiliary == kAbsent ? auxiliary : 0;
    const Tensor backward = run(pass);
    if (!merged) {
        node.setOutput(0, forward);
        node.setOutput(1, backward);
        return;
    }
    auto out = node.out<float>(0, pass.shapeWithDepth(forward.shape().back() + backward.shape().back())).begin();
    for (int64_t row = 0; row < pass.rows.count(); ++row) {
        for (const Tensor* half : {&forward, &backward}) {
            out = std::ranges::copy(rowOf(half->values<float>(), row, half->shape().back()), out).out;
        }
    }
}

int64_t unitsOf(const Node& node, int weights)
{
    node.requireRank(weights, 2);
    const int64_t units = node.input(weights).shape()[0];
    node.requireInput(units > 0, weights, "has no rows");
    return units;
}

Tensor copyOfState(const Node& node, int position, DataType type, int64_t batches, int64_t depth)
{
    node.requireInputType(position, type);
    const Tensor& state = node.input(position);
    node.requireInput(state.count() == checkedProduct(batches, depth), position,
                      "has shape {}, expected a state of {} elements for each of {} batches", state.shape(), depth,
                      batches);
    return state.clone();
}

} // namespace tensorstep::kernels
