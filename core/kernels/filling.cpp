// Operators that make a large tensor from few values.

#include "core/kernels/support/moving.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

void fill(Node& node)
{
    requireOutputQuantization(node, 1);
    node.setOutput(0, Assembly::filled(shapeOperand(node, 0), singleOperand(node, 1)).finish());
}

void zerosLike(Node& node)
{
    node.allocateOutput(0, node.input(0).shape());
}

void broadcastTo(Node& node)
{
    const Tensor& input = node.input(0);
    const Shape shape = shapeOperand(node, 1);
    const int added = shape.rank() - input.rank();
    node.requireInput(added >= 0, 1, "is {}, expected at least the {} extents of input 0", shape, input.rank());
    const std::vector<int64_t> strides = input.shape().strides();
    View view = View::repeating(shape);
    for (int axis = 0; axis < input.rank(); ++axis) {
        if (const int64_t extent = input.shape()[axis]; extent != 1) {
            node.requireElement(shape[added + axis] == extent, 1, added + axis,
                                "is {}, expected {} to broadcast input 0 of shape {}", shape[added + axis], extent,
                                input.shape());
            view.strides[added + axis] = strides[axis];
        }
    }
    node.setOutput(0, extract(input, view));
}

void tile(Node& node)
{
    const Tensor& input = node.input(0);
    const std::vector<int64_t> multiples = vectorOperand(node, 1, input.rank(), 0);
    // Each axis gets one before it that counts the copies.
    Shape shape;
    Shape split;
    for (int axis = 0; axis < input.rank(); ++axis) {
        shape.push_back(checkedProduct(multiples[axis], input.shape()[axis]));
        split.insert(split.end(), {1, input.shape()[axis]});
    }
    View view(split);
    for (int axis = 0; axis < input.rank(); ++axis) {
        view.slice(2 * axis, 0, multiples[axis], 0);
    }
    node.setOutput(0, extract(input, view, std::move(shape)));
}

template <class T>
double rangeLength(T start, T limit, T delta)
{
    if constexpr (std::is_floating_point_v<T>) {
        return std::ceil(std::abs((limit - start) / delta));
    } else {
        // The distance between two integers always fits in the unsigned type.
        const auto distance = [](T a, T b) { return uint64_t(std::max(a, b)) - uint64_t(std::min(a, b)); };
        return static_cast<double>(start == limit ? 0 : (distance(start, limit) - 1) / distance(delta, 0) + 1);
    }
}

template <class T>
void range(Node& node)
{
    constexpr int32_t kLongest = std::numeric_limits<int32_t>::max();
    const T start = singleOperand(node, 0).values<T>()[0];
    const T limit = singleOperand(node, 1).values<T>()[0];
    const T delta = singleOperand(node, 2).values<T>()[0];
    node.requireElement((delta > 0 && start <= limit) || (delta < 0 && start >= limit), 2, 0,
                        "is {}, expected a step that leads from {} to {}", delta, start, limit);
    const double length = rangeLength(start, limit, delta);
    node.requireElement(length <= kLongest, 1, 0, "is {}, which makes {} elements, expected at most {}", limit, length,
                        kLongest);
    // Floats are summed step by step, as in the stock runtime, although that gathers rounding errors.
    T value = start;
    for (T& element : node.out<T>(0, {static_cast<int64_t>(length)})) {
        element = value;
        value += delta;
    }
}

void oneHot(Node& node)
{
    const Tensor& indices = node.input(0);
    const int64_t depth = integerAt(singleOperand(node, 1), 0);
    node.requireElement(depth >= 0, 1, 0, "is {}, expected a depth of at least 0", depth);
    node.requireInputType(3, node.input(2).type());
    const int axis = resolveAxis(node.options().integer("axis"), indices.rank() + 1);
    Shape shape = indices.shape();
    shape.insert(shape.begin() + axis, depth);
    Assembly result = Assembly::filled(std::move(shape), singleOperand(node, 3));

    const int64_t inner = indices.shape().count(axis, indices.rank());
    std::vector<int64_t> hot;
    for (int64_t i = 0; i < indices.count(); ++i) {
        if (const int64_t index = integerAt(indices, i); index >= 0 && index < depth) {
            hot.push_back((i / inner * depth + index) * inner + i % inner);
        }
    }
    result.put(singleOperand(node, 2), hot);
    node.setOutput(0, result.finish());
}

/// The main diagonals of the matrices in the last two axes.
View diagonalsOf(const Shape& matrices)
{
    View view(matrices);
    const int rows = matrices.rank() - 2;
    view.shape[rows] = std::min(matrices[rows], matrices.back());
    view.strides[rows] += 1;
    view.shape.pop_back();
    view.strides.pop_back();
    return view;
}

void matrixDiag(Node& node)
{
    requireLeastRank(node, 0, 1);
    const Tensor& diagonals = node.input(0);
    Shape shape = diagonals.shape();
    shape.push_back(shape.back());
    // The stock runtime stores 0 off the diagonal, whatever the zero point.
    Assembly result = Assembly::filled(shape, Tensor::zeros(diagonals.type(), {}));
    result.copy(diagonals, diagonalsOf(shape));
    node.setOutput(0, result.finish());
}

void matrixSetDiag(Node& node)
{
    requireLeastRank(node, 0, 2);
    node.requireInputType(1, node.input(0).type());
    const View diagonals = diagonalsOf(node.input(0).shape());
    node.requireShape(1, diagonals.shape);
    Assembly result(node.input(0));
    result.copy(node.input(1), diagonals);
    node.setOutput(0, result.finish());
}

} // namespace

void addFilling(Registry& registry)
{
    registry.add(Op::Fill, {2, 1}, {{{kIndex, kMovable}, kMovable, fill}});
    registry.add(Op::ZerosLike, {1, 1}, {{{kMovable}, kMovable, zerosLike}});
    registry.add(Op::BroadcastTo, {2, 1}, {{{kMovable, kIndex}, kMovable, broadcastTo}});
    registry.add(Op::Tile, {2, 1}, {{{kMovable, kIndex}, kMovable, tile}});
    registry.add(Op::Range, {3, 1},
                 {{{F32, F32, F32}, F32, range<float>},
                  {{I32, I32, I32}, I32, range<int32_t>},
                  {{I64, I64, I64}, I64, range<int64_t>}});
    registry.add(Op::OneHot, {4, 1}, {{{kIndex, kIndex, kMovable}, kMovable, oneHot}});
    registry.add(Op::MatrixDiag, {1, 1}, {{{kMovable}, kMovable, matrixDiag}});
    registry.add(Op::MatrixSetDiag, {2, 1}, {{{kMovable}, kMovable, matrixSetDiag}});
}

} // namespace tensorstep::kernels
