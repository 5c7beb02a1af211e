#include "core/analysis/causes/scale_mismatch.h"

#include <cmath>

namespace tensorstep {
namespace {

constexpr double kTolerance = 0.02;

/// Their kernels move or average stored numbers without rescaling them.
bool keepsScale(Op op)
{
    switch (op) {
    case Op::AveragePool2d:
    case Op::MaxPool2d:
    case Op::Reshape:
    case Op::Squeeze:
    case Op::ExpandDims:
    case Op::Transpose:
    case Op::Pad:
    case Op::Slice:
    case Op::StridedSlice:
    case Op::Gather:
    case Op::ResizeBilinear:
    case Op::ResizeNearestNeighbor: return true;
    default: return false;
    }
}

/// The first one; 0 when there is none.
double scaleOf(const Dataflow& flow, int tensor)
{
    const bool quantized =
        tensor >= 0 && isInteger(flow.info(tensor).type) && flow.info(tensor).quantization.isAffine();
    return quantized ? flow.info(tensor).quantization.scales[0] : 0;
}

} // namespace

std::optional<ScaleMismatch> findScaleMismatch(const Dataflow& flow, int node)
{
    const Op op = flow.code(node).op;
    const auto operand = [&inputs = flow.op(node).inputs](size_t i) { return i < inputs.size() ? inputs[i] : -1; };
    ScaleMismatch found{.input = operand(op == Op::TransposeConv ? 2 : 0)};
    if (keepsScale(op)) {
        found.expectedScale = scaleOf(flow, flow.result(node));
    } else if (op == Op::Conv2d || op == Op::DepthwiseConv2d || op == Op::FullyConnected || op == Op::TransposeConv) {
        const double filter = scaleOf(flow, operand(1));
        found.expectedScale = filter > 0 ? scaleOf(flow, operand(op == Op::TransposeConv ? 3 : 2)) / filter : 0;
        found.byBias = true;
    }
    const double scale = scaleOf(flow, found.input);
    const bool differs = scale > 0 && found.expectedScale > 0 && std::abs(scale / found.expectedScale - 1) > kTolerance;
    return differs ? std::optional(found) : std::nullopt;
}

} // namespace tensorstep
