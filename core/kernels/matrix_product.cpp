// The geometry of each operator is in support/contraction.cpp, and its arithmetic in support/sum_of_products.h.

#include "core/kernels/support/kernel.h"
#include "core/kernels/support/sum_of_products.h"

namespace tensorstep::kernels {
namespace {

constexpr int64_t kShuffledRows = 4;
constexpr int64_t kShuffledColumns = 16;

/// Where element `index` of a matrix with `depth` columns is kept when it is stored in blocks of `rows` × 16.
int64_t shuffledIndex(int64_t index, int64_t depth, int64_t rows)
{
    const int64_t row = index / depth;
    const int64_t column = index % depth;
    return (row / rows * depth + column - column % kShuffledColumns) * rows + row % rows * kShuffledColumns +
           column % kShuffledColumns;
}

/// The weights are signed bytes already, and the input has the zero point 128 whatever the file says.
void shuffledFullyConnected(Node& node)
{
    const Contraction contraction = contractionOf(node);
    const Tensor& shuffled = node.input(1);
    node.requireInput(shuffled.count() > 0 && contraction.channels() % kShuffledRows == 0 &&
                          contraction.depth % kShuffledColumns == 0,
                      1, "has shape {}, which does not divide into shuffled blocks of 4 × 16", shuffled.shape());
    Tensor weights = Tensor::uninitialized(DataType::Int8, shuffled.shape());
    for (int64_t i = 0; i < weights.count(); ++i) {
        weights.mutableBytes()[i] = shuffled.bytes()[shuffledIndex(i, contraction.depth, kShuffledRows)];
    }
    IntegerScheme scheme = integerSchemeOf(node, contraction);
    scheme.inputZero = 128;
    scheme.weightZero = 0;
    for (Requantizer& requantizer : scheme.requantizers) {
        requantizer.zeroPoint = 0;
    }
    contractIntegers<uint8_t, int8_t, int16_t>(node, contraction, scheme, weights);

    // The second output is the stock kernel's workspace: the input, made signed and shuffled.
    const std::span<const uint8_t> input = node.in<uint8_t>(0);
    const std::span<uint8_t> workspace = node.out<uint8_t>(1, node.input(0).shape());
    for (int64_t i = 0; i < std::ssize(input); ++i) {
        workspace[shuffledIndex(i, contraction.depth, contraction.rows)] = input[i] ^ 0x80U;
    }
}

template <void (*Evaluate)(Node&)>
void plainWeights(Node& node)
{
    require(!hasShuffledWeights(node), "its weights are shuffled, which needs uint8 operands and an int16 output");
    require(node.outputCount() == 1, "it has {} outputs, expected 1", node.outputCount());
    Evaluate(node);
}

void widenedFullyConnected(Node& node)
{
    if (hasShuffledWeights(node)) {
        shuffledFullyConnected(node);
    } else {
        plainWeights<integerContraction<uint8_t, uint8_t, int16_t>>(node);
    }
}

/// The sums themselves: zero points and scales play no part.
void rawBatchMatMul(Node& node)
{
    const Contraction contraction = contractionOf(node);
    const SumOfProducts<int64_t, int8_t, int8_t> sum{node.in<int8_t>(0).data(), node.in<int8_t>(1).data(),
                                                     contraction.step, contraction.depth};
    fillContraction<int32_t>(node, contraction,
                             [&](const auto& runs, Contraction::Run offset, int64_t) { return sum(runs, offset); });
}

} // namespace

void addMatrixProduct(Registry& registry)
{
    registry.add(Op::FullyConnected, {{2, 3}, {1, 2}},
                 {{{F32, F32, F32}, F32, plainWeights<floatContraction>},
                  {{F32, I8 | U8 | I4 | I2, F32}, F32, plainWeights<hybridContraction>},
                  {{U8, U8, I32}, U8, plainWeights<integerContraction<uint8_t, uint8_t>>},
                  {{U8, U8, I32}, I16, widenedFullyConnected},
                  {{I8, I8 | I4 | I2, I32}, I8, plainWeights<integerContraction<int8_t, int8_t>>},
                  {{I16, I8 | I4 | I2, I32 | I64}, I16, plainWeights<integerContraction<int16_t, int8_t>>},
                  {{I16, I16, I32 | I64}, I16, plainWeights<integerContraction<int16_t, int16_t>>}});
    registry.add(Op::BatchMatmul, {2, 1},
                 {{{F32, F32}, F32, floatContraction},
                  {{F32, I8}, F32, hybridContraction},
                  {{I8, I8}, I8, integerContraction<int8_t, int8_t>},
                  {{I8, I8}, I32, rawBatchMatMul},
                  {{I16, I8}, I16, integerContraction<int16_t, int8_t>},
                  {{I16, I16}, I16, integerContraction<int16_t, int16_t>}});
}

} // namespace tensorstep::kernels
