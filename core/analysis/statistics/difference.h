#pragma once

#include "core/analysis/statistics/statistics.h"

namespace tensorstep {

/// The lowest and highest of some finite values.
struct ValueRange {
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();

    void include(double value)
    {
        min = std::min(min, value);
        max = std::max(max, value);
    }
    double magnitude() const { return min <= max ? std::max(-min, max) : 0; }
};

/// The real values that a tensor with one scale can hold; nothing for any other.
std::optional<ValueRange> capacityOf(const TensorInfo& info);

/// How far real values B lie from the reference A. Holds sums, so that any number of inputs add up.
struct Difference {
    int64_t count = 0;
    /// Sums of a², b², ab and (a − b)² over the elements that are finite on both sides.
    double energyA = 0;
    double energyB = 0;
    double product = 0;
    double errorEnergy = 0;
    double largestError = 0;
    /// Elements where a NaN or an infinity meets anything but its like.
    int64_t nonFinite = 0;
    ValueRange rangeA;
    ValueRange rangeB;

    /// Both have as many elements. Complex numbers count by their parts, and strings as equal or not.
    void add(const RealNumbers& a, const RealNumbers& b, const CancelFlag& cancel = CancelFlag::never());

    void include(const Difference& other);

    bool isMeasured() const { return count > 0; }
    bool isZero() const { return maxAbs() == 0; }
    /// Infinite for equal values, and minus infinite when only one side is finite somewhere.
    double snrDb() const;
    double cosine() const;
    double maxAbs() const;
};

/// As `Difference::add`, with one sum for each place on A's last axis. Does nothing for strings and complex numbers.
void addByChannel(std::vector<Difference>& channels, const RealNumbers& a, const RealNumbers& b);

/// "29.3 dB", or "exact"
std::string formatSnr(double decibels);

RealNumbers realNumbersOf(const Model& model, TensorId id, const Tensor& value);
/// Whether `Difference` can measure one against the other.
bool areComparable(DataType a, DataType b);
/// Whether equal stored numbers mean equal real values.
bool storeAlike(const TensorInfo& a, const TensorInfo& b);
/// The values as tensor `id` would store them.
Tensor storedAs(const Model& model, TensorId id, const RealNumbers& numbers);

} // namespace tensorstep
