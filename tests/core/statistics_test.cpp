#include "core/analysis/statistics/statistics.h"

#include "core/runtime/elements.h"
#include "tests/support/errors.h"
#include "tests/support/suite.h"

#include <cmath>
#include <numeric>

using namespace tensorstep;

namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

RealNumbers quantized(const Tensor& value, const Quantization& quantization)
{
    const TensorInfo info{.type = value.type(), .shape = value.shape(), .quantization = quantization};
    return {value, RealMapping(info, value.shape()), quantization};
}

int64_t total(const Histogram& histogram)
{
    return std::accumulate(histogram.counts.begin(), histogram.counts.end(), int64_t{0});
}

Tensor ramp(int64_t count)
{
    Tensor value = Tensor::uninitialized(DataType::Float32, {count});
    std::iota(value.mutableValues<float>().begin(), value.mutableValues<float>().end(), 0.0F);
    return value;
}

} // namespace

class StatisticsTest : public QObject {
    Q_OBJECT

private slots:
    void leavesNonFiniteValuesOutOfTheMoments()
    {
        const Statistics found = computeStatistics({Tensor::of<float>({6}, {4, kNan, 0, -kInfinity, -2, 6}), {}});
        QCOMPARE(found.count, 6);
        QCOMPARE(found.nans, 1);
        QCOMPARE(found.infinities, 1);
        QCOMPARE(found.zeros, 1);
        QCOMPARE(found.nonFiniteAt, (std::vector<int64_t>{1, 3}));
        QCOMPARE(std::pair(found.min, found.max), std::pair(-2.0, 6.0));
        QCOMPARE(std::pair(found.minAt, found.maxAt), (std::pair<int64_t, int64_t>(4, 5)));
        QCOMPARE(found.mean, 2.0);
        QCOMPARE(found.deviation, std::sqrt(10.0));
        QCOMPARE(total(found.histogram), 4);
    }

    void givesEachLevelItsOwnBin()
    {
        const Statistics found =
            computeStatistics(quantized(Tensor::of<int8_t>({5}, {-128, -128, 3, 4, 127}), {{0.5F}, {3}}));
        QCOMPARE(std::pair(found.min, found.max), std::pair(-65.5, 62.0));
        QCOMPARE(found.atLowest, 2);
        QCOMPARE(found.atHighest, 1);
        QCOMPARE(found.zeros, 1);
        QCOMPARE(found.levelsUsed, 4);
        QCOMPARE(found.histogram.counts.size(), 256U);
        QCOMPARE(found.histogram.counts[0], 2);
        QCOMPARE(found.histogram.counts[found.histogram.binOf(0.5)], 1);
        QCOMPARE(found.histogram.counts[255], 1);
    }

    void followsScalesAlongAnyAxis()
    {
        const Tensor value = Tensor::of<int8_t>({2, 2}, {1, -2, 3, 4});
        const RealNumbers byRow = quantized(value, {{1, 10}, {0, 0}, 0});
        const RealNumbers byColumn = quantized(value, {{1, 10}, {0, 0}, 1});
        QCOMPARE(computeStatistics(byRow).mean, (1 - 2 + 30 + 40) / 4.0);
        QCOMPARE(computeStatistics(byColumn).mean, (1 - 20 + 3 + 40) / 4.0);
        const ChannelRange second = computeChannelRanges(byColumn, 1).entries.at(1);
        QCOMPARE(std::tuple(second.min, second.max, second.largestScale), std::tuple(-20.0, 40.0, 10.0));
        VERIFY_CONTAINS(test::errorOf([&] { computeChannelRanges(byRow, 2); }), "has no axis 2");
    }

    void groupsChannelsThatAreTooManyToPlot()
    {
        const ChannelRanges ranges = computeChannelRanges({ramp(10'000), {}}, 0);
        QCOMPARE(ranges.channelsPerEntry, 5);
        QCOMPARE(std::pair(ranges.entries.back().min, ranges.entries.back().max), std::pair(9995.0, 9999.0));
    }

    void samplesFromFirstToLast()
    {
        const RealNumbers numbers(ramp(500'000), {});
        const Statistics sample = computeStatistics(numbers, CancelFlag::never(), 100'000);
        QVERIFY(sample.sampled && sample.count <= 100'000);
        QCOMPARE(std::pair(sample.min, sample.max), std::pair(0.0, 499'999.0));
        const Statistics all = computeStatistics(numbers);
        QVERIFY(!all.sampled);
        QVERIFY(std::abs(all.histogram.quantile(0.25) - 125'000) < all.histogram.binWidth);
    }

    void copesWithDegenerateValues()
    {
        QCOMPARE(computeStatistics({Tensor::of<float>({2}, {kNan, kNan}), {}}).minAt, -1);
        QCOMPARE(computeStatistics({Tensor::zeros(DataType::Float32, {0, 3}), {}}).count, 0);
        QCOMPARE(computeStatistics({Tensor::ofStrings({1}, std::vector<std::string>{"a"}), {}}).count, 0);
        QCOMPARE(total(computeStatistics({Tensor::of<float>({2}, {7, 7}), {}}).histogram), 2);
        QCOMPARE(total(computeStatistics({Tensor::of<double>({2}, {-1.7e308, 1.7e308}), {}}).histogram), 2);
        const IntegerRange wide = rangeOf(DataType::Int64);
        QCOMPARE(total(computeStatistics({Tensor::of<int64_t>({2}, {wide.min, wide.max}), {}}).histogram), 2);
        QCOMPARE(computeStatistics(quantized(Tensor::of<int8_t>({2}, {0, 1}), {{kInfinity}, {0}})).nans, 1);
    }

    void stopsWhenCancelled()
    {
        CancelFlag cancel;
        cancel.request();
        QVERIFY_THROWS_EXCEPTION(Cancelled, computeStatistics({ramp(10), {}}, cancel));
    }
};

TENSORSTEP_TEST(StatisticsTest)
#include "statistics_test.moc"
