#include "core/kernels/recurrent/routines.h"

#include "core/kernels/recurrent/lstm.h"
#include "core/kernels/support/fixed_point.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

void addFloatProduct(std::span<const float> matrix, std::span<const float> vector, std::span<float> sums)
{
    for (int64_t row = 0; row < std::ssize(sums); ++row) {
        sums[row] += floatDot(rowOf(matrix, row, std::ssize(vector)), vector);
    }
}

void addIntegerProduct(std::span<const int8_t> matrix, std::span<const int8_t> vector, int32_t zeroPoint,
                       std::span<int32_t> sums)
{
    for (int64_t row = 0; row < std::ssize(sums); ++row) {
        sums[row] += integerDot(rowOf(matrix, row, std::ssize(vector)), vector, zeroPoint);
    }
}

template <int16_t (*Function)(int16_t, int)>
void mapFixed(std::span<int16_t> values, int integerBits)
{
    std::ranges::transform(values, values.begin(), [=](int16_t value) { return Function(value, integerBits); });
}

} // namespace

const RecurrentRoutines& referenceRoutines()
{
    static constexpr RecurrentRoutines kRoutines{
        addFloatProduct,
        addIntegerProduct,
        [](std::span<float> values) { std::ranges::transform(values, values.begin(), logistic); },
        [](std::span<float> values) {
            std::ranges::transform(values, values.begin(), [](float value) { return std::tanh(value); });
        },
        mapFixed<fixed::logistic>,
        mapFixed<fixed::tanh>};
    return kRoutines;
}

} // namespace tensorstep::kernels
