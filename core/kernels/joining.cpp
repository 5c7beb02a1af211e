// Operators that join tensors along an axis, or take one apart.

#include "core/kernels/support/moving.h"

#include <array>
#include <cmath>

namespace tensorstep::kernels {
namespace {

/// `parts` agree on every axis but this one.
Tensor joined(const std::vector<Tensor>& parts, int axis)
{
    if (parts.size() == 1) {
        return parts[0];
    }
    Shape shape = parts[0].shape();
    shape[axis] = 0;
    for (const Tensor& part : parts) {
        shape[axis] = checkedSum(shape[axis], part.shape()[axis]);
    }
    Assembly result(parts[0].type(), shape);
    View place(shape);
    for (const Tensor& part : parts) {
        place.shape[axis] = part.shape()[axis];
        result.copy(part, place);
        place.offset += place.shape[axis] * place.strides[axis];
    }
    return result.finish();
}

/// A uint8 input in the output's scale. The stock runtime computes this one in float.
Tensor rescaled(const Node& node, int position)
{
    const Quantization& from = node.inputInfo(position).quantization;
    const Quantization& to = node.outputInfo(0).quantization;
    if (from.scale() == to.scale() && from.zeroPoint() == to.zeroPoint()) {
        return node.input(position);
    }
    const float factor = from.scale() * (1 / to.scale());
    const float bias = static_cast<float>(-from.zeroPoint()) * factor;
    node.requireInput(std::isfinite(bias), position, "has scale {}, which cannot be rescaled to the output's {}",
                      from.scale(), to.scale());
    std::array<uint8_t, 256> table{};
    for (size_t stored = 0; stored < table.size(); ++stored) {
        const double steps = std::round(static_cast<float>(stored) * factor + bias);
        table[stored] = static_cast<uint8_t>(std::clamp(steps + to.zeroPoint(), 0.0, 255.0));
    }
    Tensor result = Tensor::uninitialized(DataType::UInt8, node.input(position).shape());
    std::ranges::transform(node.in<uint8_t>(position), result.mutableBytes().begin(),
                           [&](uint8_t stored) { return table[stored]; });
    return result;
}

void concatenation(Node& node)
{
    require(node.options().integer("fused_activation_function") == 0,
            "it has a fused activation, which the stock runtime refuses on a concatenation");
    const Tensor& first = node.input(0);
    // Scalars join into a vector.
    const int axis = resolveAxis(node.options().integer("axis"), std::max(first.rank(), 1));
    Shape expected = first.shape();
    std::vector<Tensor> parts;
    parts.reserve(node.inputCount());
    for (int position = 0; position < node.inputCount(); ++position) {
        node.requireInputType(position, first.type());
        node.requireRank(position, first.rank());
        if (first.rank() > 0) {
            expected[axis] = node.input(position).shape()[axis];
            node.requireShape(position, expected);
        }
        if (first.type() == DataType::Int8) {
            requireOutputQuantization(node, position);
        }
        const Tensor part = first.type() == DataType::UInt8 ? rescaled(node, position) : node.input(position);
        parts.push_back(first.rank() > 0 ? part : part.reshaped({1}));
    }
    node.setOutput(0, joined(parts, axis));
}

void requireCountOption(const Node& node, const char* option, int count, const char* operands)
{
    const int64_t given = node.options().integer(option);
    require(given == count, "its option {} is {}, but it has {} {}", option, given, count, operands);
}

void pack(Node& node)
{
    requireCountOption(node, "values_count", node.inputCount(), "inputs");
    const Tensor& first = node.input(0);
    const int axis = resolveAxis(node.options().integer("axis"), first.rank() + 1);
    Shape layer = first.shape();
    layer.insert(layer.begin() + axis, 1);
    std::vector<Tensor> parts;
    parts.reserve(node.inputCount());
    for (int position = 0; position < node.inputCount(); ++position) {
        node.requireInputType(position, first.type());
        node.requireShape(position, first.shape());
        requireOutputQuantization(node, position);
        parts.push_back(node.input(position).reshaped(layer));
    }
    node.setOutput(0, joined(parts, axis));
}

void unpack(Node& node)
{
    requireCountOption(node, "num", node.outputCount(), "outputs");
    const Tensor& input = node.input(0);
    const int axis = resolveAxis(node.options().integer("axis"), input.rank());
    node.requireInput(input.shape()[axis] == node.outputCount(), 0,
                      "has shape {}, expected extent {} on axis {}, one for each output", input.shape(),
                      node.outputCount(), axis);
    Shape shape = input.shape();
    shape.erase(shape.begin() + axis);
    for (int position = 0; position < node.outputCount(); ++position) {
        node.setOutput(position, extract(input, View(input.shape()).slice(axis, position, 1), shape));
    }
}

void outputPieces(Node& node, const Tensor& input, int axis, const std::vector<int64_t>& sizes)
{
    int64_t first = 0;
    for (int position = 0; position < node.outputCount(); ++position) {
        node.setOutput(position, extract(input, View(input.shape()).slice(axis, first, sizes[position])));
        first += sizes[position];
    }
}

void split(Node& node)
{
    const int pieces = node.outputCount();
    requireCountOption(node, "num_splits", pieces, "outputs");
    const Tensor& input = node.input(1);
    const int axis = axisOperand(node, 0, input.rank());
    node.requireInput(input.shape()[axis] % pieces == 0, 1, "has shape {}, expected a multiple of {} on axis {}",
                      input.shape(), pieces, axis);
    outputPieces(node, input, axis, std::vector<int64_t>(pieces, input.shape()[axis] / pieces));
}

void splitV(Node& node)
{
    requireCountOption(node, "num_splits", node.outputCount(), "outputs");
    const Tensor& input = node.input(0);
    const int axis = axisOperand(node, 2, input.rank());
    std::vector<int64_t> sizes = vectorOperand(node, 1, node.outputCount(), -1);
    node.requireInput(std::ranges::count(sizes, -1) <= 1, 1, "has more than one size of -1");
    int64_t total = 0;
    for (const int64_t size : sizes) {
        total = checkedSum(total, std::max<int64_t>(size, 0));
    }
    const int64_t extent = input.shape()[axis];
    const bool open = std::ranges::count(sizes, -1) == 1;
    node.requireInput(open ? total <= extent : total == extent, 1,
                      "has sizes that add up to {}, but axis {} of input 0 has extent {}", total, axis, extent);
    std::ranges::replace(sizes, -1, extent - total);
    outputPieces(node, input, axis, sizes);
}

} // namespace

void addJoining(Registry& registry)
{
    registry.add(Op::Concatenation, {{1, kMany}, 1}, {{{kMovable}, kMovable, concatenation}});
    registry.add(Op::Pack, {{1, kMany}, 1}, {{{kMovable}, kMovable, pack}});
    registry.add(Op::Unpack, {1, {0, kMany}}, {{{kMovable}, kMovable, unpack}});
    registry.add(Op::Split, {2, {1, kMany}}, {{{kIndex, kMovable}, kMovable, split}});
    registry.add(Op::SplitV, {3, {1, kMany}}, {{{kMovable, kIndex, kIndex}, kMovable, splitV}});
}

} // namespace tensorstep::kernels
