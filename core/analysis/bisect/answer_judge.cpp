// An output is right if it is within rounding of what some numerics give. Where the runner does not show the tensors
// before it, their rounding builds up, by an amount that depends on the model. That *drift* is measured: the model runs
// again with each hidden tensor nudged by as much as its node may be off.

#include "core/analysis/bisect/answer_judge.h"

#include "core/analysis/compare/comparison.h"
#include "core/analysis/compare/lazy_run.h"
#include "core/analysis/flow/dataflow.h"
#include "core/base/text.h"
#include "core/rewrite/requantize.h"
#include "core/runtime/elements.h"
#include "core/runtime/float_view.h"

#include <cfloat>
#include <cmath>
#include <random>

namespace tensorstep {
namespace {

/// Shares of a tensor's values, by which they may be off.
constexpr double kLastFloatBits = 1e-6;
constexpr double kLastHalfBit = 5e-4;
constexpr double kFloatSums = 1e-4;
constexpr double kManyFineRoundings = 1e-3;
constexpr double kHalfSums = 0.018;
constexpr double kManyCoarseRoundings = 0.05;

/// Both ways at random, or one way, as a runtime that truncates errs.
constexpr std::array kNudgeBiases{0, 0, 1, -1};
constexpr double kDriftMargin = 2;

bool isQuantizedInteger(const TensorInfo& info)
{
    return isInteger(info.type) && info.quantization.isAffine();
}

bool hasNan(const Tensor& value)
{
    return value.type() == DataType::Float32 &&
           std::ranges::any_of(value.values<float>(), [](float x) { return std::isnan(x); });
}

/// With the NaNs and overflows of `own`, which kernels clamp in different ways.
Tensor withNonFiniteOf(const Tensor& own, const Tensor& other)
{
    if (own.type() != DataType::Float32) {
        return other.reshaped(own.shape());
    }
    Tensor result = other.reshaped(own.shape()).clone();
    std::ranges::transform(own.values<float>(), other.values<float>(), result.mutableValues<float>().begin(),
                           [](float ours, float theirs) { return std::abs(ours) < FLT_MAX ? theirs : ours; });
    return result;
}

/// Flat arrays are welcome, and axes of length 1 do not matter.
bool fitsShape(const Tensor& given, const Tensor& own)
{
    const auto longAxes = [](const Tensor& value) {
        std::vector<int64_t> extents(value.shape().begin(), value.shape().end());
        std::erase(extents, 1);
        return extents;
    };
    return given.count() == own.count() && (given.rank() == 1 || own.count() == 0 || longAxes(given) == longAxes(own));
}

/// Floats move by a share of their value. Half of the quantized values move by a step, but none that is clamped.
Tensor nudged(const Tensor& value, double share, size_t sample)
{
    // Alike in every cut, so that a node beside the fault cannot tip the judgement.
    std::minstd_rand random(value.count() * kNudgeBiases.size() + sample + 1);
    const int bias = kNudgeBiases.at(sample);
    Tensor result = value.clone();
    const bool isReal = isFloat(value.type());
    const IntegerRange range = isReal ? IntegerRange() : rangeOf(value.type());
    for (int64_t i = 0; i < value.count(); ++i) {
        const auto bits = random() >> 8;
        const double direction = bias != 0 ? bias : bits % 2 == 0 ? 1 : -1;
        const double number = numberAt(value, i);
        if (isReal) {
            setNumber(result, i, number * (1 + direction * share));
        } else if (bits % 4 < 2 && number > static_cast<double>(range.min) && number < static_cast<double>(range.max)) {
            setNumber(result, i, number + direction);
        }
    }
    return result;
}

class AnswerJudge {
public:
    AnswerJudge(LoadedScenario scenario, const TensorValues& given, const RunnerHabits& habits,
                const CancelFlag& cancel)
        : scenario_(std::move(scenario)), flow_(*scenario_.model(), 0), given_(given), habits_(habits), cancel_(cancel)
    {}

    Judgement judge()
    {
        supplyWhatCannotRun();
        for (const auto& [tensor, own] : computed_[Numerics::Reference]) {
            if (const Difference error = between(tensor, own, given_.at(tensor)); error.isMeasured()) {
                result_.snrDb = std::min(error.snrDb(), result_.snrDb.value_or(error.snrDb()));
                // Zeros are halves too, and so is a single value now and then.
                result_.isHalf |=
                    isHalved(tensor) && error.snrDb() > kLeastHalfSnr && !ComparisonRow().isRounding(error);
            }
        }
        std::vector<bool> isUnknown(flow_.tensorCount());
        for (int node = 0; node < flow_.nodeCount() && !result_.deviation; ++node) {
            const bool isArbitrary = drawsRandomly(node) || std::ranges::any_of(flow_.op(node).inputs, [&](int input) {
                                         return input >= 0 && isUnknown[input];
                                     });
            for (const int tensor : flow_.op(node).outputs) {
                if (given_.contains(tensor)) {
                    judgeOutput(node, tensor, isArbitrary);
                    // Kernels differ in what they make of a NaN.
                    isUnknown[tensor] = hasNan(given_.at(tensor));
                } else if (tensor >= 0) {
                    isUnknown[tensor] = isArbitrary;
                }
            }
        }
        return std::move(result_);
    }

private:
    static constexpr double kLeastHalfSnr = 20;

    /// Goes on past a node that cannot run here with the runner's results of it, as far as there are any.
    void supplyWhatCannotRun()
    {
        Scenario scenario = scenario_.scenario();
        const auto supply = [&](int node) {
            const std::vector<int>& outputs = flow_.op(node).outputs;
            if (!result_.unrunnable.insert(node).second ||
                !std::ranges::all_of(outputs, [&](int tensor) { return given_.contains(tensor); })) {
                return false;
            }
            for (const int tensor : outputs) {
                scenario.edits.push_back({{0, tensor}, given_.at(tensor)});
            }
            return true;
        };
        const Resolver resolver = scenario_.engine().resolver();
        for (int node = 0; node < flow_.nodeCount(); ++node) {
            if (resolver.resolve(flow_.model, {0, node}).support.isNull()) {
                supply(node);
            }
        }
        do {
            scenario_ = scenario_.with(scenario);
            computed_[Numerics::Reference] = compute(Numerics::Reference);
        } while (stoppedAt_ && supply(*stoppedAt_));
    }

    /// The outputs, each from the runner's values of those before it; with `nudge`, from values that are a little off.
    TensorValues compute(Numerics numerics, std::optional<size_t> nudge = {})
    {
        Scenario scenario = scenario_.scenario();
        scenario.engine.numerics = numerics;
        std::set<TensorId> wanted;
        for (int tensor = 0; tensor < flow_.tensorCount(); ++tensor) {
            if (given_.contains(tensor) || (nudge && !flow_.isWeight(tensor))) {
                wanted.insert({0, tensor});
            }
        }
        LazyRun run(scenario_.with(std::move(scenario)), std::move(wanted), cancel_, [&](Write write) {
            const int tensor = write.tensor.tensor;
            const Tensor value = given_.contains(tensor) ? given_.at(tensor) : run.value(write);
            const bool moves = isFloat(value.type()) || (isHidden(tensor) && isQuantizedInteger(flow_.info(tensor)));
            return nudge && moves ? nudged(value, nudgeOf(tensor), *nudge) : value;
        });
        run.begin({}, nullptr);
        TensorValues values;
        while (const std::optional<Write> write = run.nextWrite()) {
            const int tensor = write->tensor.tensor;
            if (const Tensor value = run.value(*write); value && given_.contains(tensor)) {
                values[tensor] = storedForm(flow_.info(tensor), value);
            }
            run.release(*write);
        }
        stoppedAt_ = run.fault() ? std::optional(run.player().execution().frames[0].next) : std::nullopt;
        return values;
    }

    bool isHidden(int tensor) const { return !given_.contains(tensor) && flow_.links.producer(tensor) >= 0; }

    double nudgeOf(int tensor) const
    {
        const bool isHalf = habits_.computesInHalf || result_.isHalf;
        if (!isHidden(tensor)) {
            return isHalf ? kLastHalfBit : kLastFloatBits;
        }
        return std::max({kFloatSums, slackOf(tensor) / 4, isHalf ? kHalfSums / 4 : 0});
    }

    /// The share by which a node that rounds many times on the way to this tensor may be off.
    double slackOf(int tensor) const
    {
        const int node = flow_.links.producer(tensor);
        const TensorInfo& info = flow_.info(tensor);
        const bool readsQuantized = std::ranges::any_of(flow_.op(node).inputs, [&](int input) {
            return input >= 0 && (isQuantizedInteger(flow_.info(input)) || flow_.info(input).quantization.blocks);
        });
        const bool iterates = isRecurrentLayer(flow_.code(node).op) || callsSubgraphs(node);
        const bool isHybrid = isFloat(info.type) && !flow_.isConversion(node);
        if (readsQuantized && (iterates || isHybrid)) {
            return kManyCoarseRoundings;
        }
        if (info.type == DataType::Float16 || info.type == DataType::BFloat16) {
            return kHalfSums;
        }
        return iterates || (isQuantizedInteger(info) && bitsOf(info.type) > 8) ? kManyFineRoundings : 0;
    }

    bool callsSubgraphs(int node) const { return !calledSubgraphs(flow_.model, flow_.op(node)).empty(); }

    bool drawsRandomly(int node) const
    {
        const auto isRandom = [](const OperatorCode& code) {
            return code.op == Op::RandomUniform || code.op == Op::RandomStandardNormal || code.op == Op::Multinomial ||
                   (code.isFlex() && code.customName.find("Random") != std::string::npos);
        };
        return isRandom(flow_.code(node)) ||
               (callsSubgraphs(node) && std::ranges::any_of(flow_.model.operatorCodes, isRandom));
    }

    bool isHalved(int tensor) const
    {
        const auto holdsHalves = [](const Tensor& value) { return roundedToHalf(value) == value; };
        return flow_.info(tensor).type == DataType::Float32 && holdsHalves(given_.at(tensor)) &&
               !holdsHalves(computed_.at(Numerics::Reference).at(tensor));
    }

    /// Not measured if they have different sizes.
    Difference between(int tensor, const Tensor& own, const Tensor& other) const
    {
        Difference difference;
        if (own && other && own.count() == other.count() && areComparable(own.type(), other.type())) {
            difference.add(realNumbersOf(flow_.model, {0, tensor}, own),
                           realNumbersOf(flow_.model, {0, tensor}, withNonFiniteOf(own, other)), cancel_);
        }
        return difference;
    }

    double stepOf(int tensor) const
    {
        const TensorInfo& info = flow_.info(tensor);
        return isQuantizedInteger(info) ? std::ranges::max(info.quantization.scales) : 0;
    }

    bool isClose(int tensor, const TensorValues& values) const
    {
        const Difference error =
            between(tensor, values.contains(tensor) ? values.at(tensor) : Tensor(), given_.at(tensor));
        const double slack = std::max(slackOf(tensor), isHalved(tensor) ? kHalfSums : 0);
        ComparisonRow row;
        row.step = stepOf(tensor);
        return error.isMeasured() && (row.isRounding(error) || (slack > 0 && error.snrDb() >= -20 * std::log10(slack)));
    }

    bool hasOtherNumerics(int tensor)
    {
        return std::ranges::any_of(kAllNumerics, [&](Numerics numerics) {
            if (!computed_.contains(numerics)) {
                computed_[numerics] = compute(numerics);
            }
            const bool explains = isClose(tensor, computed_[numerics]);
            if (explains) {
                result_.numerics.insert(numerics);
            }
            return explains;
        });
    }

    bool isDrift(int tensor, const Tensor& own, const Difference& error)
    {
        while (nudged_.size() < kNudgeBiases.size()) {
            nudged_.push_back(compute(Numerics::Reference, nudged_.size()));
        }
        double energy = 0;
        double largest = 0;
        for (TensorValues& values : nudged_) {
            const Difference drift = between(tensor, own, values[tensor]);
            // Its very size, or whether it is finite, hangs on rounding.
            if (values[tensor] && (values[tensor].count() != own.count() || drift.nonFinite > 0)) {
                return true;
            }
            energy = std::max(energy, drift.errorEnergy);
            largest = std::max(largest, drift.maxAbs());
        }
        const double step = stepOf(tensor);
        return error.isMeasured() && largest > 0 && error.maxAbs() <= 2 * kDriftMargin * largest + step &&
               error.errorEnergy <=
                   kDriftMargin * kDriftMargin * energy + step * step * static_cast<double>(error.count);
    }

    void judgeOutput(int node, int tensor, bool isArbitrary)
    {
        const TensorValues& reference = computed_[Numerics::Reference];
        if (result_.unrunnable.contains(node) || !reference.contains(tensor) || result_.deviation) {
            return;
        }
        if (isArbitrary) {
            result_.unpredictable.insert(node);
            return;
        }
        const Tensor& own = reference.at(tensor);
        const Tensor& given = given_.at(tensor);
        const bool fits = fitsShape(given, own);
        const Difference error = fits ? between(tensor, own, given) : Difference();
        if (fits && (own.count() == 0 || isClose(tensor, reference) || isClose(tensor, habits_.cleared) ||
                     hasOtherNumerics(tensor))) {
            ++result_.rightCount;
            return;
        }
        Judgement::Deviation deviation{node, tensor, !fits,
                                       fits
                                           ? describeError(tensor, error)
                                           : fmt::format("has the shape {} instead of {}", given.shape(), own.shape())};
        if (isDrift(tensor, own, error)) {
            ++result_.rightCount;
            result_.drift = result_.drift.value_or(deviation);
        } else {
            result_.deviation = std::move(deviation);
        }
    }

    std::string describeError(int tensor, const Difference& error) const
    {
        if (error.nonFinite > 0) {
            return "has a NaN or an infinity that it should not have, in " + countOf(error.nonFinite, "element");
        }
        const double step = stepOf(tensor);
        return fmt::format("is off by up to {} ({})",
                           step > 0 ? fmt::format("{:.0f} quantization steps", error.maxAbs() / step)
                                    : fmt::format("{:.4g}", error.maxAbs()),
                           formatSnr(error.snrDb()));
    }

    LoadedScenario scenario_;
    Dataflow flow_;
    const TensorValues& given_;
    const RunnerHabits& habits_;
    const CancelFlag& cancel_;
    std::map<Numerics, TensorValues> computed_;
    std::vector<TensorValues> nudged_;
    /// The node at which the latest `compute` ended early.
    std::optional<int> stoppedAt_;
    Judgement result_;
};

} // namespace

Judgement judgeAnswer(const LoadedScenario& scenario, const TensorValues& outputs, const RunnerHabits& habits,
                      const CancelFlag& cancel)
{
    return AnswerJudge(scenario, outputs, habits, cancel).judge();
}

} // namespace tensorstep
