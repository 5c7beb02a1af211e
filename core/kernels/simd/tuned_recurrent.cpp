// The recurrent operators keep their reference code, with other inner loops.

#include "core/kernels/recurrent/routines.h"
#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/product_routines.h"
#include "core/kernels/simd/tasks.h"
#include "core/kernels/simd/tuned.h"
#include "core/kernels/support/fixed_point.h"
#include "core/kernels/support/kernel.h"

#include <mutex>

namespace tensorstep::kernels::simd {
namespace {

void addFloatProduct(std::span<const float> matrix, std::span<const float> vector, std::span<float> sums)
{
    if (std::ssize(vector) < productRoutines()->lanes) {
        referenceRoutines().addFloatProduct(matrix, vector, sums);
    } else {
        plainRoutines()->addFloatProduct(matrix.data(), vector, sums);
    }
}

void addIntegerProduct(std::span<const int8_t> matrix, std::span<const int8_t> vector, int32_t zeroPoint,
                       std::span<int32_t> sums)
{
    constexpr int32_t kFarthestZero = 1 << 14;
    const ProductRoutines& products = *productRoutines();
    if (std::ssize(vector) < 2 * products.lanes || zeroPoint < -kFarthestZero || zeroPoint > kFarthestZero) {
        referenceRoutines().addIntegerProduct(matrix, vector, zeroPoint, sums);
        return;
    }
    uint8_t* centred = threadScratch(std::ssize(vector) * sizeof(int16_t));
    products.stage(DataType::Int8, DataType::Int16)(reinterpret_cast<const uint8_t*>(vector.data()),
                                                    {.length = std::ssize(vector)}, zeroPoint, centred);
    plainRoutines()->addIntegerProduct(matrix.data(), {reinterpret_cast<int16_t*>(centred), vector.size()}, sums);
}

template <Curve::Kind Kind>
void mapFloats(std::span<float> values)
{
    // The routine's last vector overlaps the one before it, so it cannot work in place.
    const std::vector<float> inputs(values.begin(), values.end());
    floatRoutines()->map({.kind = Kind}, inputs.data(), values.data(), std::ssize(values));
}

/// Through a table of the function's every result, made at its first use.
template <int16_t (*Function)(int16_t, int)>
void mapFixed(std::span<int16_t> values, int integerBits)
{
    struct Table {
        std::once_flag filled;
        std::vector<int16_t> results;
    };
    static std::array<Table, 16> tables;
    Table& table = tables.at(integerBits);
    std::call_once(table.filled, [&] {
        for (int32_t bits = 0; bits <= UINT16_MAX; ++bits) {
            table.results.push_back(Function(static_cast<int16_t>(bits), integerBits));
        }
    });
    for (int16_t& value : values) {
        value = table.results[static_cast<uint16_t>(value)];
    }
}

constexpr RecurrentRoutines kTunedRecurrence{
    addFloatProduct,           addIntegerProduct,    mapFloats<Curve::Kind::Logistic>, mapFloats<Curve::Kind::Tanh>,
    mapFixed<fixed::logistic>, mapFixed<fixed::tanh>};

template <void (*Run)(Node&, const RecurrentRoutines&)>
Eval tuned(Node& /*node*/)
{
    return productRoutines() != nullptr ? [](Node& now) { Run(now, kTunedRecurrence); } : Eval();
}

Eval tunedSvdf(Node& node)
{
    return productRoutines() != nullptr ? prepareSvdf(node, kTunedRecurrence) : Eval();
}

} // namespace

void addTunedRecurrent(Registry& registry)
{
    for (const Op op : {Op::Lstm, Op::UnidirectionalSequenceLstm, Op::BidirectionalSequenceLstm}) {
        registry.addTuned(op, {{{F32 | I8}, Any, tuned<runLstm>}});
    }
    for (const Op op : {Op::Rnn, Op::UnidirectionalSequenceRnn, Op::BidirectionalSequenceRnn}) {
        registry.addTuned(op, {{{F32}, F32, tuned<runRnn>}});
    }
    registry.addTuned(Op::Svdf, {{{F32 | I8}, Any, tunedSvdf}});
}

} // namespace tensorstep::kernels::simd
