#include "core/kernels/support/moving.h"

#include "core/base/limits.h"

namespace tensorstep::kernels {
namespace {

std::vector<int64_t> integersFrom(const Node& node, int position, int64_t least)
{
    std::vector<int64_t> values = integersOf(node.input(position));
    for (int64_t i = 0; i < std::ssize(values); ++i) {
        node.requireElement(values[i] >= least, position, i, "is {}, expected at least {}", values[i], least);
    }
    return values;
}

} // namespace

const Tensor& singleOperand(const Node& node, int position)
{
    const Tensor& operand = node.input(position);
    node.requireInput(operand.count() == 1, position, "has shape {}, expected a single element", operand.shape());
    return operand;
}

int axisOperand(const Node& node, int position, int rank)
{
    const int64_t axis = integerAt(singleOperand(node, position), 0);
    node.requireElement(axis >= -rank && axis < rank, position, 0, "is {}, expected an axis in [{}, {})", axis, -rank,
                        rank);
    return resolveAxis(axis, rank);
}

std::vector<int64_t> vectorOperand(const Node& node, int position, int64_t length, int64_t least)
{
    node.requireShape(position, {length});
    return integersFrom(node, position, least);
}

Shape shapeOperand(const Node& node, int position)
{
    node.requireRank(position, 1);
    const int64_t rank = node.input(position).count();
    node.requireInput(rank <= limits::kRank, position, "has {} extents, but the limit is {}", rank, limits::kRank);
    return Shape(integersFrom(node, position, 0));
}

std::vector<int64_t> marginsOperand(const Node& node, int position, int axes)
{
    node.requireShape(position, {axes, 2});
    return integersFrom(node, position, 0);
}

void requireLeastRank(const Node& node, int position, int least)
{
    const Shape& shape = node.input(position).shape();
    node.requireInput(shape.rank() >= least, position, "has shape {} of rank {}, expected at least rank {}", shape,
                      shape.rank(), least);
}

void requireIndex(const Node& node, int position, int64_t element, int64_t index, int64_t extent)
{
    node.requireElement(index >= 0 && index < extent, position, element, "is {}, expected an index in [0, {})", index,
                        extent);
}

void requireOutputQuantization(const Node& node, int position)
{
    const TensorInfo& input = node.inputInfo(position);
    if (!(I8 | U8 | I16).contains(input.type)) {
        return;
    }
    const Quantization& actual = input.quantization;
    const Quantization& expected = node.outputInfo(0).quantization;
    node.requireInput(actual.scale() == expected.scale() && actual.zeroPoint() == expected.zeroPoint(), position,
                      "has scale {} and zero point {}, expected the output's {} and {}", actual.scale(),
                      actual.zeroPoint(), expected.scale(), expected.zeroPoint());
}

const Tensor& elementwiseResult(int64_t body, const std::vector<Tensor>& results, DataType type, const Shape& shape)
{
    require(results.size() == 1, "its body, subgraph {}, returned {} values, expected one", body, results.size());
    const Tensor& result = results[0];
    require(result.type() == type && result.shape() == shape,
            "its body, subgraph {}, returned {} {}, expected {} {} like its arguments", body, result.type(),
            result.shape(), type, shape);
    return result;
}

Shape withAxes(Shape front, const Shape& shape, int first, int last)
{
    front.insert(front.end(), shape.begin() + first, shape.begin() + last);
    return front;
}

} // namespace tensorstep::kernels
