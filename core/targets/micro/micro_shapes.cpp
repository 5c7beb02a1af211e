#include "core/targets/micro/micro_shapes.h"

#include <algorithm>
#include <numeric>

namespace tensorstep::targets {
namespace {

int64_t slicedExtent(const NodeFacts& node, size_t axis, int64_t begin, int64_t end, int64_t stride)
{
    const int64_t extent = node.input(0).shape[axis];
    const auto resolve = [&](int64_t index, const char* mask, bool isBegin) {
        if ((node.options().integer(mask) >> axis & 1) != 0) {
            index = isBegin == (stride > 0) ? -1 : extent;
        } else if (index < 0) {
            index += extent;
        }
        return stride > 0 ? std::clamp<int64_t>(index, 0, extent) : std::clamp<int64_t>(index, -1, extent - 1);
    };
    const int64_t distance =
        (resolve(end, "end_mask", false) - resolve(begin, "begin_mask", true)) * (stride > 0 ? 1 : -1);
    return std::max<int64_t>((distance + std::abs(stride) - 1) / std::abs(stride), 0);
}

Shape broadcastShape(const NodeFacts& node)
{
    Shape widest;
    for (const int index : node.op().inputs) {
        const TensorInfo& each = node.tensor(index);
        widest.insert(widest.begin(), std::max(each.shape.rank() - widest.rank(), 0), 1);
        for (int axis = -each.shape.rank(); axis < 0; ++axis) {
            int64_t& extent = widest[widest.rank() + axis];
            extent = extent == 1 ? extentOf(each, axis) : extent;
        }
    }
    return widest;
}

/// As a double, which no damaged shape overflows.
double elementsOf(const Shape& shape)
{
    return std::accumulate(shape.begin(), shape.end(), 1.0,
                           [](double count, int64_t extent) { return count * double(extent); });
}

bool haveSameSizes(const Subgraph& a, std::span<const int> ofA, const Subgraph& b, std::span<const int> ofB)
{
    const auto sizeOf = [](const Subgraph& subgraph, int index) {
        return index < 0 ? -1 : byteSizeOf(subgraph.tensors[index].type, subgraph.tensors[index].shape.count());
    };
    return std::ranges::equal(ofA, ofB, [&](int x, int y) { return sizeOf(a, x) == sizeOf(b, y); });
}

} // namespace

bool keepsElementCount(const NodeFacts& node)
{
    return node.input(0).shape.count() == node.output().shape.count();
}

bool keepsTotalCount(const NodeFacts& node)
{
    const auto total = [&](std::span<const int> indices) {
        return std::accumulate(indices.begin(), indices.end(), 0.0,
                               [&](double count, int index) { return count + elementsOf(node.tensor(index).shape); });
    };
    const Op op = node.code().op;
    const bool joins = op == Op::Concatenation || op == Op::Pack;
    return (joins ? total(node.op().inputs) : elementsOf(node.input(op == Op::Split ? 1 : 0).shape)) ==
           total(node.op().outputs);
}

bool broadcastFits(const NodeFacts& node)
{
    return elementsOf(broadcastShape(node)) == elementsOf(node.output().shape);
}

bool reductionFits(const NodeFacts& node)
{
    Shape shape = node.input(0).shape;
    for (const int64_t axis : node.integers(1)) {
        if (const int64_t index = axis < 0 ? axis + shape.rank() : axis; index >= 0 && index < shape.rank()) {
            shape[index] = 1;
        }
    }
    return !node.input(1).isConstant() || elementsOf(shape) == elementsOf(node.output().shape);
}

bool fullyConnectedFits(const NodeFacts& node)
{
    const TensorInfo& weights = node.input(1);
    return elementsOf(node.input(0).shape) * double(extentOf(weights, 0)) ==
           elementsOf(node.output().shape) * double(extentOf(weights, -1));
}

bool imageFits(const NodeFacts& node)
{
    const Op op = node.code().op;
    const TensorInfo& input = node.input(op == Op::TransposeConv ? 2 : 0);
    const bool hasFilters = op == Op::Conv2d || op == Op::TransposeConv;
    const int64_t channels =
        hasFilters ? extentOf(node.input(1), 0) : extentOf(op == Op::DepthwiseConv2d ? node.input(1) : input, 3);
    const Shape& result = node.output().shape;
    return result.rank() == 4 && result[0] == extentOf(input, 0) && result[3] == channels;
}

bool windowsFit(const NodeFacts& node)
{
    const Options& options = node.options();
    const auto fits = [&](int axis, const char* strideName, const char* dilationName, const char* poolName) {
        const int64_t stride = std::max<int64_t>(options.integer(strideName), 1);
        const int64_t window = options.integer(poolName, extentOf(node.input(1), axis));
        const int64_t reach = options.integer("padding") == 0 ? 0 : (window - 1) * options.integer(dilationName, 1);
        return (extentOf(node.input(0), axis) - reach + stride - 1) / stride == extentOf(node.output(), axis);
    };
    return fits(1, "stride_h", "dilation_h_factor", "filter_height") &&
           fits(2, "stride_w", "dilation_w_factor", "filter_width");
}

bool reshapeFits(const NodeFacts& node)
{
    const bool isOldScalar = node.inputCount() == 1 && node.output().shape == Shape{0};
    return node.input(0).shape.count() == (isOldScalar ? 1 : node.output().shape.count());
}

bool expandDimsFits(const NodeFacts& node)
{
    const std::vector<int64_t> axes = node.integers(1);
    Shape shape = node.input(0).shape;
    const int64_t axis = axes.empty() ? -1 : axes[0] + (axes[0] < 0 ? shape.rank() + 1 : 0);
    if (axis < 0 || axis > shape.rank()) {
        return false;
    }
    shape.insert(shape.begin() + axis, 1);
    return shape == node.output().shape;
}

bool padFits(const NodeFacts& node)
{
    std::vector<int64_t> paddings = node.integers(1);
    Shape shape = node.input(0).shape;
    if (paddings.size() != 2 * shape.size()) {
        return false;
    }
    if (node.input(1).type == DataType::Int64) {
        // The kernel reads the bytes as int32, so it sees a zero after each value.
        for (size_t index = paddings.size(); index-- > 0;) {
            paddings[index] = index % 2 == 0 ? paddings[index / 2] : 0;
        }
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] += paddings[2 * axis] + paddings[2 * axis + 1];
    }
    return shape == node.output().shape;
}

bool stridedSliceFits(const NodeFacts& node)
{
    const std::vector<int64_t> begins = node.integers(1);
    const std::vector<int64_t> ends = node.integers(2);
    const std::vector<int64_t> strides = node.integers(3);
    const size_t rank = node.input(0).shape.size();
    if (std::min({begins.size(), ends.size(), strides.size()}) < rank) {
        return false;
    }
    Shape shape;
    for (size_t axis = 0; axis < rank; ++axis) {
        if (strides[axis] == 0) {
            return false;
        }
        if ((node.options().integer("shrink_axis_mask") >> axis & 1) == 0) {
            shape.push_back(slicedExtent(node, axis, begins[axis], ends[axis], strides[axis]));
        }
    }
    return shape == node.output().shape;
}

bool selectFits(const NodeFacts& node)
{
    const Shape& result = node.output().shape;
    const std::array inputs{&node.input(0), &node.input(1), &node.input(2)};
    const auto all = [&](auto test) { return std::ranges::all_of(inputs, test); };
    if (all([&](const TensorInfo* each) { return each->shape == inputs[0]->shape; }) ||
        (result.count() == 1 && all([](const TensorInfo* each) { return each->shape.count() == 1; }))) {
        return true;
    }
    return broadcastShape(node) == result;
}

bool matrixProductFits(const NodeFacts& node)
{
    const TensorInfo& left = node.input(0);
    const TensorInfo& right = node.input(1);
    const int rank = std::max(left.shape.rank(), right.shape.rank());
    double count = static_cast<double>(extentOf(left, node.options().flag("adj_x") ? -1 : -2)) *
                   static_cast<double>(extentOf(right, node.options().flag("adj_y") ? -2 : -1));
    for (int axis = -rank; axis < -2; ++axis) {
        count *= static_cast<double>(std::max(extentOf(left, axis), extentOf(right, axis)));
    }
    return rank <= node.output().shape.rank() && count == static_cast<double>(node.output().shape.count());
}

bool embeddingFits(const NodeFacts& node)
{
    const Shape& table = node.input(1).shape;
    const Shape& result = node.output().shape;
    const auto rows = static_cast<double>(extentOf(node.input(0), 0));
    return !table.empty() && result.rank() >= table.rank() &&
           rows * static_cast<double>(table.count(1, table.rank())) <=
               static_cast<double>(result.count(0, table.rank()));
}

bool svdfFits(const NodeFacts& node)
{
    const int64_t rank = node.options().integer("rank");
    const int64_t batches = extentOf(node.input(0), 0);
    const int64_t filters = extentOf(node.input(1), 0);
    return rank > 0 && filters % rank == 0 && node.output().shape == Shape{batches, filters / rank} &&
           node.input(1).shape == Shape{filters, extentOf(node.input(0), 1)} && extentOf(node.input(2), 0) == filters &&
           node.input(4).shape == Shape{batches, filters * extentOf(node.input(2), 1)};
}

bool lstmFits(const NodeFacts& node)
{
    const TensorInfo& input = node.input(0);
    const int64_t units = extentOf(node.input(18), 1);
    const int64_t batches = extentOf(input, node.options().flag("time_major") ? 1 : 0);
    for (int gate = 0; gate < 4; ++gate) {
        if (node.input(1 + gate).shape != Shape{units, extentOf(input, 2)} ||
            node.input(5 + gate).shape != Shape{units, units} || node.input(12 + gate).shape != Shape{units}) {
            return false;
        }
    }
    return node.input(18).shape.count() == batches * units && node.input(19).shape.count() == batches * units &&
           node.output().shape == Shape{extentOf(input, 0), extentOf(input, 1), units};
}

bool calleesFit(const NodeFacts& node)
{
    const Subgraph& caller = node.model().subgraphs[node.id().subgraph];
    const std::vector<int> called = calledSubgraphs(node.model(), node.op());
    const bool isLoop = node.code().op == Op::While;
    if (called.size() != 2 || node.inputCount() == 0) {
        return false;
    }
    const std::span<const int> passed = std::span(node.op().inputs).subspan(isLoop ? 0 : 1);
    for (size_t which = 0; which < called.size(); ++which) {
        const Subgraph& callee = node.model().subgraphs[called[which]];
        const bool isCondition = isLoop && which == 0;
        if (!haveSameSizes(caller, passed, callee, callee.inputs) ||
            !(isCondition || haveSameSizes(caller, node.op().outputs, callee, callee.outputs))) {
            return false;
        }
    }
    return !isLoop || haveSameSizes(caller, passed, caller, node.op().outputs);
}

} // namespace tensorstep::targets
