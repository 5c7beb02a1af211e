#pragma once

#include "core/base/cancel.h"
#include "core/runtime/real_values.h"

#include <limits>

namespace tensorstep {

/// A numeric value with its mapping, read as real numbers. A complex number reads as its magnitude.
class RealNumbers {
public:
    RealNumbers() = default;
    RealNumbers(Tensor value, RealMapping mapping) : value_(std::move(value)), mapping_(std::move(mapping)) {}
    /// Reads faster where `quantization`, from which the mapping was made, varies by channel or block.
    RealNumbers(Tensor value, RealMapping mapping, const Quantization& quantization);

    const Tensor& value() const { return value_; }
    const RealMapping& mapping() const { return mapping_; }
    double at(int64_t element) const;
    /// Turns the stored numbers of the elements from `first` on into real ones.
    void makeReal(int64_t first, std::span<double> numbers) const;
    /// How many elements from `element` on are known to share its scale.
    int64_t runFrom(int64_t element) const;

private:
    Tensor value_;
    RealMapping mapping_;
    int64_t run_ = 1;
};

/// Bins of one width. Where the values lie on a grid, every bin covers as many of its levels.
struct Histogram {
    double low = 0;
    double binWidth = 1;
    std::vector<int64_t> counts;

    double edge(int64_t bin) const { return low + binWidth * static_cast<double>(bin); }
    /// The first or last bin for a value outside; there must be one.
    int64_t binOf(double value) const;
    /// The value that `share` of the counted ones lie below, to within a bin.
    double quantile(double share) const;
};

struct Statistics {
    /// The elements that were read, which the other counts refer to.
    int64_t count = 0;
    /// Whether that is only a part of them.
    bool sampled = false;
    int64_t nans = 0;
    int64_t infinities = 0;
    int64_t zeros = 0;
    /// Quantized elements at the ends of their type's range.
    int64_t atLowest = 0;
    int64_t atHighest = 0;
    /// Distinct stored numbers, for integer types of up to 16 bits; otherwise 0.
    int64_t levelsUsed = 0;
    /// Of the finite values; 0 when there are none. The deviation is the population's.
    double min = 0;
    double max = 0;
    double mean = 0;
    double deviation = 0;
    /// The first elements with those values; -1 when none is finite.
    int64_t minAt = -1;
    int64_t maxAt = -1;
    /// The first few hundred NaNs and infinities.
    std::vector<int64_t> nonFiniteAt;
    Histogram histogram;
};

/// Of more than `limit` elements, reads about that many, in stretches spread evenly from the first to the last.
/// A tensor that holds no numbers gives empty statistics.
Statistics computeStatistics(const RealNumbers& numbers, const CancelFlag& cancel = CancelFlag::never(),
                             int64_t limit = std::numeric_limits<int64_t>::max());

struct ChannelRange {
    /// Of the finite values; `min` is above `max` when there are none.
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    double largestScale = 0;
};

struct ChannelRanges {
    /// Above 1 when there are too many channels to plot, so that neighbours share an entry.
    int64_t channelsPerEntry = 1;
    std::vector<ChannelRange> entries;
};

ChannelRanges computeChannelRanges(const RealNumbers& numbers, int axis,
                                   const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
