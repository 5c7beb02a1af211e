#include "core/analysis/statistics/statistics.h"

#include "core/runtime/elements.h"

#include <cmath>
#include <functional>
#include <numeric>

namespace tensorstep {
namespace {

constexpr int64_t kBlock = 8192;
constexpr int64_t kMostBins = 256;
constexpr int64_t kMostChannelEntries = 2048;
constexpr size_t kListedNonFinite = 256;

using BlockVisitor = std::function<void(int64_t first, std::span<double> stored)>;

void forEachBlock(const Tensor& value, int64_t limit, const CancelFlag& cancel, const BlockVisitor& visit)
{
    const int64_t blocks = (value.count() + kBlock - 1) / kBlock;
    const int64_t visited = value.count() > limit ? std::min(blocks, std::max<int64_t>(limit / kBlock, 2)) : blocks;
    std::vector<double> numbers(std::min(kBlock, value.count()));
    for (int64_t i = 0; i < visited; ++i) {
        cancel.throwIfRequested();
        const int64_t first = (visited == blocks ? i : i * (blocks - 1) / (visited - 1)) * kBlock;
        const auto block = std::span(numbers).first(std::min(kBlock, value.count() - first));
        readNumbers(value, first, block);
        visit(first, block);
    }
}

/// Counts the stored numbers of an integer type: those at its ends, and which levels occur.
class LevelCounter {
public:
    explicit LevelCounter(const RealNumbers& numbers) : quantized_(numbers.mapping().isQuantized())
    {
        const DataType type = numbers.value().type();
        if (isInteger(type)) {
            lowest_ = static_cast<double>(rangeOf(type).min);
            highest_ = static_cast<double>(rangeOf(type).max);
            seen_.resize(bitsOf(type) <= 16 ? size_t{1} << bitsOf(type) : 0);
        }
    }

    void add(std::span<const double> stored, Statistics& statistics)
    {
        if (quantized_) {
            statistics.atLowest += std::ranges::count(stored, lowest_);
            statistics.atHighest += std::ranges::count(stored, highest_);
        }
        if (!seen_.empty()) {
            for (const double number : stored) {
                seen_[static_cast<int32_t>(number - lowest_)] = 1;
            }
        }
    }

    int64_t levelsUsed() const { return std::ranges::count(seen_, 1); }

private:
    bool quantized_;
    double lowest_ = 0;
    double highest_ = 0;
    std::vector<uint8_t> seen_;
};

/// Returns the sum of the finite values.
double addExtremes(int64_t first, std::span<const double> reals, Statistics& statistics)
{
    double sum = 0;
    int64_t zeros = 0;
    for (int64_t i = 0; i < std::ssize(reals); ++i) {
        const double real = reals[i];
        if (!std::isfinite(real)) [[unlikely]] {
            ++(std::isnan(real) ? statistics.nans : statistics.infinities);
            if (statistics.nonFiniteAt.size() < kListedNonFinite) {
                statistics.nonFiniteAt.push_back(first + i);
            }
            continue;
        }
        if (real < statistics.min || statistics.minAt < 0) {
            statistics.min = real;
            statistics.minAt = first + i;
        }
        if (real > statistics.max || statistics.maxAt < 0) {
            statistics.max = real;
            statistics.maxAt = first + i;
        }
        sum += real;
        zeros += real == 0 ? 1 : 0;
    }
    statistics.zeros += zeros;
    statistics.count += std::ssize(reals);
    return sum;
}

Histogram emptyHistogram(const RealNumbers& numbers, const Statistics& statistics)
{
    const DataType type = numbers.value().type();
    const bool onGrid = (isInteger(type) || type == DataType::Bool) && numbers.mapping().isUniform();
    if (const double step = std::abs(numbers.mapping().scaleAt(0)); onGrid && step > 0) {
        // Bins that cut between levels would show a comb that is not in the data.
        const double levels = std::round((statistics.max - statistics.min) / step) + 1;
        const double perBin = std::ceil(levels / kMostBins);
        return {statistics.min - step / 2, perBin * step,
                std::vector<int64_t>(static_cast<size_t>(std::ceil(levels / perBin)))};
    }
    const double bins = std::clamp<double>(std::round(2 * std::sqrt(statistics.count)), 16, kMostBins);
    // Divided first, because the difference may overflow.
    const double width = statistics.max / bins - statistics.min / bins;
    if (!std::isnormal(width)) {
        return {statistics.min - 0.5, 1, {0}};
    }
    return {statistics.min, width, std::vector<int64_t>(static_cast<size_t>(bins))};
}

} // namespace

RealNumbers::RealNumbers(Tensor value, RealMapping mapping, const Quantization& quantization)
    : RealNumbers(std::move(value), std::move(mapping))
{
    if (mapping_.isUniform()) {
        return;
    }
    if (quantization.blocks) {
        run_ = std::max(quantization.blocks->blockSize, 1);
    } else if (value_.rank() > 1) {
        run_ = std::max<int64_t>(value_.shape().count(quantization.axis + 1, value_.rank()), 1);
    }
}

double RealNumbers::at(int64_t element) const
{
    const double stored = numberAt(value_, element);
    return mapping_.isQuantized() ? mapping_.toReal(stored, element) : stored;
}

int64_t RealNumbers::runFrom(int64_t element) const
{
    return mapping_.isUniform() ? value_.count() - element : run_ - element % run_;
}

void RealNumbers::makeReal(int64_t first, std::span<double> numbers) const
{
    while (mapping_.isQuantized() && !numbers.empty()) {
        const int64_t length = std::min(runFrom(first), std::ssize(numbers));
        const double scale = mapping_.scaleAt(first);
        const auto zeroPoint = static_cast<double>(mapping_.zeroPointAt(first));
        for (double& number : numbers.first(length)) {
            number = scale * (number - zeroPoint);
        }
        first += length;
        numbers = numbers.subspan(length);
    }
}

int64_t Histogram::binOf(double value) const
{
    const double position = (value - low) / binWidth;
    return position > 0 ? static_cast<int64_t>(std::min(position, static_cast<double>(counts.size() - 1))) : 0;
}

double Histogram::quantile(double share) const
{
    double remaining = share * static_cast<double>(std::accumulate(counts.begin(), counts.end(), int64_t{0}));
    for (int64_t bin = 0; bin < std::ssize(counts); ++bin) {
        const auto inBin = static_cast<double>(counts[bin]);
        if (inBin > 0 && remaining <= inBin) {
            return edge(bin) + binWidth * remaining / inBin;
        }
        remaining -= inBin;
    }
    return edge(std::ssize(counts));
}

Statistics computeStatistics(const RealNumbers& numbers, const CancelFlag& cancel, int64_t limit)
{
    Statistics statistics;
    const Tensor& value = numbers.value();
    if (!value || !isNumeric(value.type())) {
        return statistics;
    }
    LevelCounter levels(numbers);
    double sum = 0;
    forEachBlock(value, limit, cancel, [&](int64_t first, std::span<double> block) {
        levels.add(block, statistics);
        numbers.makeReal(first, block);
        sum += addExtremes(first, block, statistics);
    });
    statistics.sampled = statistics.count < value.count();
    statistics.levelsUsed = levels.levelsUsed();
    const auto finite = static_cast<double>(statistics.count - statistics.nans - statistics.infinities);
    if (finite == 0) {
        return statistics;
    }

    const double mean = sum / finite;
    Histogram histogram = emptyHistogram(numbers, statistics);
    double squares = 0;
    forEachBlock(value, limit, cancel, [&](int64_t first, std::span<double> block) {
        numbers.makeReal(first, block);
        for (const double real : block) {
            if (std::isfinite(real)) {
                squares += (real - mean) * (real - mean);
                ++histogram.counts[histogram.binOf(real)];
            }
        }
    });
    statistics.mean = mean;
    statistics.deviation = std::sqrt(squares / finite);
    statistics.histogram = std::move(histogram);
    return statistics;
}

ChannelRanges computeChannelRanges(const RealNumbers& numbers, int axis, const CancelFlag& cancel)
{
    const Tensor& value = numbers.value();
    require(axis >= 0 && axis < value.rank(), "a tensor of shape {} has no axis {}", value.shape(), axis);
    const int64_t channels = value.shape()[axis];
    const int64_t stride = value.shape().count(axis + 1, value.rank());
    ChannelRanges ranges;
    ranges.channelsPerEntry = std::max<int64_t>((channels + kMostChannelEntries - 1) / kMostChannelEntries, 1);
    ranges.entries.resize((channels + ranges.channelsPerEntry - 1) / ranges.channelsPerEntry);
    forEachBlock(value, value.count(), cancel, [&](int64_t first, std::span<double> block) {
        numbers.makeReal(first, block);
        while (!block.empty()) {
            const int64_t length = std::min({stride - first % stride, numbers.runFrom(first), std::ssize(block)});
            ChannelRange& range = ranges.entries[first / stride % channels / ranges.channelsPerEntry];
            range.largestScale = std::max(range.largestScale, numbers.mapping().scaleAt(first));
            for (const double real : block.first(length)) {
                if (std::isfinite(real)) {
                    range.min = std::min(range.min, real);
                    range.max = std::max(range.max, real);
                }
            }
            first += length;
            block = block.subspan(length);
        }
    });
    return ranges;
}

} // namespace tensorstep
