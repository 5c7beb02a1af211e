#include "core/analysis/statistics/difference.h"

#include "core/analysis/statistics/pair_sums.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

void addPair(Difference& sums, double a, double b)
{
    if (!std::isfinite(a) || !std::isfinite(b)) [[unlikely]] {
        sums.nonFinite += a == b || (std::isnan(a) && std::isnan(b)) ? 0 : 1;
        return;
    }
    sums.energyA += a * a;
    sums.energyB += b * b;
    sums.product += a * b;
    sums.errorEnergy += (a - b) * (a - b);
    sums.largestError = std::max(sums.largestError, std::abs(a - b));
    sums.rangeA.include(a);
    sums.rangeB.include(b);
}

template <class T>
void addPairs(Difference& sums, std::span<const T> a, std::span<const T> b)
{
    for (size_t i = addFinitePairs(sums, a, b); i < a.size(); ++i) {
        addPair(sums, a[i], b[i]);
    }
}

bool holdsPlainFloats(const RealNumbers& numbers)
{
    return numbers.value().type() == DataType::Float32 && !numbers.mapping().isQuantized();
}

RealNumbers byParts(const RealNumbers& numbers)
{
    const Tensor& value = numbers.value();
    if (!isComplex(value.type())) {
        return numbers;
    }
    const DataType part = value.type() == DataType::Complex64 ? DataType::Float32 : DataType::Float64;
    return {value.reinterpreted(part, {2 * value.count()}), {}};
}

void readReal(const RealNumbers& numbers, int64_t first, std::span<double> out)
{
    readNumbers(numbers.value(), first, out);
    if (numbers.mapping().isQuantized()) {
        numbers.makeReal(first, out);
        // As DEQUANTIZE gives them, so that a value equals its dequantized copy.
        std::ranges::transform(out, out.begin(), [](double real) { return static_cast<float>(real); });
    }
}

} // namespace

void Difference::add(const RealNumbers& a, const RealNumbers& b, const CancelFlag& cancel)
{
    count += a.value().count();
    if (a.value().type() == DataType::String) {
        for (int64_t i = 0; i < a.value().count(); ++i) {
            addPair(*this, 1, a.value().stringAt(i) == b.value().stringAt(i) ? 1 : 0);
        }
        return;
    }
    constexpr int64_t kChunk = 4096;
    const RealNumbers partsA = byParts(a);
    const RealNumbers partsB = byParts(b);
    const int64_t total = partsA.value().count();
    std::vector<double> realsA(std::min(kChunk, total));
    std::vector<double> realsB(realsA.size());
    for (int64_t first = 0; first < total; first += kChunk) {
        cancel.throwIfRequested();
        const int64_t length = std::min(kChunk, total - first);
        if (holdsPlainFloats(partsA) && holdsPlainFloats(partsB)) {
            addPairs<float>(*this, partsA.value().values<float>().subspan(first, length),
                            partsB.value().values<float>().subspan(first, length));
            continue;
        }
        readReal(partsA, first, std::span(realsA).first(length));
        readReal(partsB, first, std::span(realsB).first(length));
        addPairs<double>(*this, std::span(realsA).first(length), std::span(realsB).first(length));
    }
}

void Difference::include(const Difference& other)
{
    count += other.count;
    energyA += other.energyA;
    energyB += other.energyB;
    product += other.product;
    errorEnergy += other.errorEnergy;
    largestError = std::max(largestError, other.largestError);
    nonFinite += other.nonFinite;
    rangeA = {std::min(rangeA.min, other.rangeA.min), std::max(rangeA.max, other.rangeA.max)};
    rangeB = {std::min(rangeB.min, other.rangeB.min), std::max(rangeB.max, other.rangeB.max)};
}

void addByChannel(std::vector<Difference>& channels, const RealNumbers& a, const RealNumbers& b)
{
    const Tensor& value = a.value();
    if (value.count() == 0 || value.type() == DataType::String || isComplex(value.type())) {
        return;
    }
    const int64_t extent = value.rank() == 0 ? 1 : value.shape()[value.rank() - 1];
    channels.resize(std::max<size_t>(channels.size(), extent));
    std::vector<double> realsA(extent);
    std::vector<double> realsB(extent);
    for (int64_t first = 0; first + extent <= std::min(value.count(), b.value().count()); first += extent) {
        readReal(a, first, realsA);
        readReal(b, first, realsB);
        for (int64_t channel = 0; channel < extent; ++channel) {
            ++channels[channel].count;
            addPair(channels[channel], realsA[channel], realsB[channel]);
        }
    }
}

double Difference::snrDb() const
{
    if (nonFinite > 0 || std::isinf(errorEnergy)) {
        return -kInfinity;
    }
    return errorEnergy == 0 ? kInfinity : 10 * std::log10(energyA / errorEnergy);
}

double Difference::cosine() const
{
    const double norms = std::sqrt(energyA) * std::sqrt(energyB);
    if (isZero()) {
        return 1;
    }
    return nonFinite == 0 && norms > 0 && std::isfinite(norms) ? std::clamp(product / norms, -1.0, 1.0) : 0;
}

double Difference::maxAbs() const
{
    return nonFinite > 0 ? kInfinity : largestError;
}

std::string formatSnr(double decibels)
{
    return decibels == kInfinity ? "exact" : fmt::format("{:.1f} dB", decibels);
}

std::optional<ValueRange> capacityOf(const TensorInfo& info)
{
    const double scale = info.quantization.scale();
    if (!isInteger(info.type) || !(scale > 0) || std::isinf(scale)) {
        return std::nullopt;
    }
    const IntegerRange range = rangeOf(info.type);
    const double zero = info.quantization.zeroPoint();
    return ValueRange{scale * (static_cast<double>(range.min) - zero), scale * (static_cast<double>(range.max) - zero)};
}

RealNumbers realNumbersOf(const Model& model, TensorId id, const Tensor& value)
{
    if (value.type() != model.at(id).type && isFloat(value.type())) {
        return {value, {}};
    }
    return {value, RealMapping(model, id, value.shape()), model.at(id).quantization};
}

bool areComparable(DataType a, DataType b)
{
    return (isNumeric(a) && isNumeric(b) && isComplex(a) == isComplex(b)) || (a == b && a == DataType::String);
}

bool storeAlike(const TensorInfo& a, const TensorInfo& b)
{
    const Quantization& first = a.quantization;
    const Quantization& second = b.quantization;
    const bool sameScales = first.scales == second.scales && first.zeroPoints == second.zeroPoints &&
                            (!first.isPerChannel() || first.axis == second.axis) &&
                            first.blocks.has_value() == second.blocks.has_value();
    return a.type == b.type && (!isInteger(a.type) || sameScales);
}

Tensor storedAs(const Model& model, TensorId id, const RealNumbers& numbers)
{
    const Tensor real = numbers.mapping().dequantize(numbers.value());
    return RealMapping(model, id, real.shape()).quantize(real, model.at(id).type);
}

} // namespace tensorstep
