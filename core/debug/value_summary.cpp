// The loops are written without branches and with integer reductions, so that the compiler vectorises them.

#include "core/debug/value_summary.h"

#include "core/runtime/elements.h"

#include <array>
#include <bit>
#include <cmath>

namespace tensorstep {
namespace {

/// Short enough for 32-bit sums of 16-bit values.
constexpr size_t kBlock = 1 << 14;
constexpr int32_t kMagnitudeBits = 0x7FFFFFFF;
constexpr int32_t kInfinityBits = 0x7F800000;

template <class T, class Visit>
void forEachBlock(std::span<const T> values, Visit visit)
{
    for (size_t first = 0; first < values.size(); first += kBlock) {
        visit(values.subspan(first, std::min(kBlock, values.size() - first)));
    }
}

/// Turns a float's bits into an integer with the same order, and back.
constexpr int32_t flipNegative(int32_t bits)
{
    return bits ^ (bits >> 31 & kMagnitudeBits);
}

double finiteSum(std::span<const float> values)
{
    const auto finiteOrZero = [](float value) {
        const auto bits = std::bit_cast<int32_t>(value);
        return std::bit_cast<float>(bits & -static_cast<int32_t>((bits & kMagnitudeBits) < kInfinityBits));
    };
    std::array<double, 8> lanes{};
    size_t i = 0;
    for (; i + lanes.size() <= values.size(); i += lanes.size()) {
        for (size_t lane = 0; lane < lanes.size(); ++lane) {
            lanes[lane] += finiteOrZero(values[i + lane]);
        }
    }
    double sum = 0;
    for (; i < values.size(); ++i) {
        sum += finiteOrZero(values[i]);
    }
    for (const double lane : lanes) {
        sum += lane;
    }
    return sum;
}

void addFloats(std::span<const float> block, ValueSummary& summary)
{
    int32_t lowest = flipNegative(kInfinityBits);
    int32_t highest = ~lowest;
    int32_t finite = 0;
    int32_t zeros = 0;
    for (const float value : block) {
        const auto bits = std::bit_cast<int32_t>(value);
        const int32_t isFinite = -static_cast<int32_t>((bits & kMagnitudeBits) < kInfinityBits);
        const int32_t key = flipNegative(bits) & isFinite;
        lowest = std::min(lowest, key | (kInfinityBits & ~isFinite));
        highest = std::max(highest, key | (~kInfinityBits & ~isFinite));
        finite -= isFinite;
        zeros += static_cast<int32_t>((bits & kMagnitudeBits) == 0);
    }
    summary.min = std::min<double>(summary.min, std::bit_cast<float>(flipNegative(lowest)));
    summary.max = std::max<double>(summary.max, std::bit_cast<float>(flipNegative(highest)));
    summary.nonFinite += std::ssize(block) - finite;
    summary.zeros += zeros;
    summary.sum += finiteSum(block);
}

template <class T>
void addQuantized(std::span<const T> values, const RealMapping& mapping, ValueSummary& summary)
{
    using Limits = std::numeric_limits<T>;
    const double scale = mapping.scaleAt(0);
    const int64_t zeroPoint = mapping.zeroPointAt(0);
    const auto zero = static_cast<T>(zeroPoint);
    forEachBlock(values, [&](std::span<const T> block) {
        T lowest = Limits::max();
        T highest = Limits::min();
        int32_t sum = 0;
        uint16_t zeros = 0;
        uint16_t atLowest = 0;
        uint16_t atHighest = 0;
        for (const T value : block) {
            lowest = std::min(lowest, value);
            highest = std::max(highest, value);
            sum += value;
            zeros += static_cast<uint16_t>(value == zero);
            atLowest += static_cast<uint16_t>(value == Limits::min());
            atHighest += static_cast<uint16_t>(value == Limits::max());
        }
        for (const T end : {lowest, highest}) {
            summary.min = std::min(summary.min, mapping.toReal(end, 0));
            summary.max = std::max(summary.max, mapping.toReal(end, 0));
        }
        summary.sum += scale * (sum - static_cast<double>(zeroPoint) * static_cast<double>(block.size()));
        summary.zeros += zero == zeroPoint ? zeros : 0;
        summary.atLowest += atLowest;
        summary.atHighest += atHighest;
    });
}

void addAnyNumbers(const Tensor& value, const RealMapping& mapping, ValueSummary& summary)
{
    const IntegerRange range = rangeOf(value.type());
    std::vector<double> numbers(std::min<int64_t>(kBlock, value.count()));
    for (int64_t first = 0; first < value.count(); first += kBlock) {
        const auto block = std::span(numbers).first(std::min<int64_t>(kBlock, value.count() - first));
        readNumbers(value, first, block);
        for (int64_t i = 0; i < std::ssize(block); ++i) {
            double real = block[i];
            if (mapping.isQuantized()) {
                summary.atLowest += real == static_cast<double>(range.min) ? 1 : 0;
                summary.atHighest += real == static_cast<double>(range.max) ? 1 : 0;
                real = mapping.toReal(real, first + i);
            }
            if (!std::isfinite(real)) {
                ++summary.nonFinite;
                continue;
            }
            summary.min = std::min(summary.min, real);
            summary.max = std::max(summary.max, real);
            summary.sum += real;
            summary.zeros += real == 0 ? 1 : 0;
        }
    }
}

} // namespace

ValueSummary summarize(const Tensor& value, const RealMapping& mapping)
{
    ValueSummary summary;
    if (!value || !isNumeric(value.type())) {
        return summary;
    }
    summary.count = value.count();
    const bool oneScale = mapping.isQuantized() && mapping.isUniform();
    if (value.type() == DataType::Float32) {
        forEachBlock(value.values<float>(), [&](std::span<const float> block) { addFloats(block, summary); });
    } else if (oneScale && value.type() == DataType::Int8) {
        addQuantized(value.values<int8_t>(), mapping, summary);
    } else if (oneScale && value.type() == DataType::UInt8) {
        addQuantized(value.values<uint8_t>(), mapping, summary);
    } else if (oneScale && value.type() == DataType::Int16) {
        addQuantized(value.values<int16_t>(), mapping, summary);
    } else {
        addAnyNumbers(value, mapping, summary);
    }
    return summary;
}

bool hasNonFinite(const Tensor& value)
{
    if (value.type() != DataType::Float32) {
        return (isFloat(value.type()) || isComplex(value.type())) && summarize(value, {}).nonFinite > 0;
    }
    int32_t found = 0;
    for (const float element : value.values<float>()) {
        found |= static_cast<int32_t>((std::bit_cast<int32_t>(element) & kMagnitudeBits) >= kInfinityBits);
    }
    return found != 0;
}

ExpectedClipping expectedClipping(const TensorInfo& info)
{
    // Judged by the range alone, because converters drop an activation that the range already enforces.
    const IntegerRange range = rangeOf(info.type);
    const double scale = info.quantization.scale();
    const auto endsAt = [&](int64_t stored, double real) {
        return std::abs(scale * (static_cast<double>(stored) - info.quantization.zeroPoint()) - real) < 1.01 * scale;
    };
    const bool fromZero = scale > 0 && range.min == info.quantization.zeroPoint();
    const bool unitRange = endsAt(range.min, -1) && endsAt(range.max, 1);
    return {.low = fromZero || unitRange,
            .high = unitRange || (fromZero && (endsAt(range.max, 1) || endsAt(range.max, 6)))};
}

} // namespace tensorstep
