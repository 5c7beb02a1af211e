#include "core/analysis/half/half_evidence.h"

#include "core/runtime/float_view.h"
#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep {
namespace {

/// A value that rounding changes by this share is lost.
constexpr float kLostShare = 0.1F;
/// Any tensor has a few values next to zero.
constexpr double kTellingShare = 0.01;

/// The distance between the halves around a value.
float spacingAt(float value)
{
    return std::ldexp(1.0F, std::ilogb(std::max(std::fabs(value), kSmallestNormalHalf)) - 10);
}

} // namespace

HalfWitness::Sighting HalfWitness::worstIn(std::span<const float> values, bool isConstant)
{
    Sighting large{Kind::TooLarge};
    Sighting small{isConstant ? Kind::TooSmallConstant : Kind::TooSmall};
    Sighting fine{Kind::TooFine};
    int64_t lost = 0;
    for (int64_t i = 0; i < std::ssize(values); ++i) {
        const float value = values[i];
        const float error = std::fabs(roundedToHalf(value) - value);
        if (!std::isfinite(value)) {
            continue;
        }
        const bool isLost = error > kLostShare * std::fabs(value);
        Sighting& sighting = std::isinf(error) ? large : isLost ? small : fine;
        lost += &sighting == &small ? 1 : 0;
        if (const float size = isLost ? std::fabs(value) : error; size > sighting.size) {
            sighting = {sighting.kind, size, -1, i, value};
        }
    }
    if (large.size > 0) {
        return large;
    }
    small.size = static_cast<double>(lost) / static_cast<double>(std::max<size_t>(values.size(), 1));
    return small.size >= kTellingShare ? small : fine;
}

void HalfWitness::observe(Player& player, NodeId completed)
{
    if (completed != node_) {
        return;
    }
    const Operator& op = player.model().at(node_);
    for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
        for (const int tensor : *operands) {
            const TensorId id{node_.subgraph, tensor};
            const Tensor stored = tensor >= 0 ? player.interpreter().value(id) : Tensor();
            const Tensor real = stored ? RealMapping::ofValue(player.model(), id, stored).dequantize(stored) : stored;
            if (!real || real.type() != DataType::Float32) {
                continue;
            }
            Sighting seen = worstIn(real.values<float>(), player.model().at(id).isConstant());
            // An input that is too large comes before the result that it makes so.
            const bool follows =
                seen.kind == Kind::TooLarge && worst_.kind == Kind::TooLarge && worst_.tensor != tensor;
            if (!follows && std::pair(seen.kind, seen.size) > std::pair(worst_.kind, worst_.size)) {
                seen.tensor = tensor;
                seen.moment = {player.invocation(), player.execution().step};
                worst_ = seen;
            }
        }
    }
}

std::string HalfWitness::adviceOn(const Model& model) const
{
    const TensorInfo& info = model.at(TensorId{node_.subgraph, worst_.tensor});
    const Op op = model.codeOf(node_).op;
    const std::vector<int>& inputs = model.at(node_).inputs;
    const bool isResult = std::ranges::count(inputs, worst_.tensor) == 0;
    const bool squares = op == Op::Square || op == Op::SquaredDifference ||
                         (op == Op::Mul && inputs.size() == 2 && inputs[0] == inputs[1]);
    const double excess = std::fabs(worst_.value) / kLargestHalf;
    const auto powerOfTwoAbove = [](double factor) { return std::exp2(std::ceil(std::log2(factor))); };
    switch (worst_.kind) {
    case Kind::TooLarge:
        if (info.isConstant()) {
            return "If the constant is a mask or stands for infinity, one of size 1e4 does the same and fits. "
                   "Otherwise move a factor out of it.";
        }
        if (isResult && squares) {
            return fmt::format("Divide the values by {:g} or more before they are squared. A normalization's result "
                               "does not change with that, if its epsilon shrinks by the square.",
                               powerOfTwoAbove(std::sqrt(excess)));
        }
        return fmt::format(
            "Scale the values down by {:g} or more before this node, and scale the result back after it has shrunk.",
            powerOfTwoAbove(excess));
    case Kind::TooSmallConstant:
        return info.shape.count() == 1 ? "If the constant is an epsilon, raise it to 1e-4: some GPUs also flush what "
                                         "is below 6.1e-5 to zero."
                                       : "Scale the constant up, and the values that it meets down by as much.";
    case Kind::TooSmall:
        return "Scale the values up before this node so that they stay above 6.1e-5, or work with their logarithms.";
    case Kind::TooFine: break;
    }
    return "Subtract the part that the values have in common before they reach this node, and keep counts and "
           "positions above 2048 in an integer type.";
}

HalfEvidence HalfWitness::evidence(const Model& model) const
{
    if (worst_.tensor < 0) {
        return {.problem = "it rounds its values more coarsely than what follows can bear"};
    }
    const std::string operand = describe(worst_.tensor, model.at(TensorId{node_.subgraph, worst_.tensor}));
    const float value = worst_.value;
    HalfEvidence evidence{worst_.kind == Kind::TooLarge ? Cause::HalfOverflow : Cause::HalfPrecision, worst_.tensor,
                          worst_.element, worst_.moment};
    if (worst_.kind == Kind::TooLarge) {
        evidence.problem = fmt::format(
            "{} reaches {:.6g}, which is infinite in half precision: the largest half is 65504", operand, value);
    } else if (worst_.kind == Kind::TooFine) {
        evidence.problem =
            fmt::format("{} holds {:.7g}, where halves are {:g} apart, and what follows depends on finer differences",
                        operand, value, spacingAt(value));
    } else {
        evidence.problem =
            fmt::format("{} holds {:.3g}, which is {:.3g} in half precision: the smallest half is {:.1g}", operand,
                        value, roundedToHalf(value), kSmallestHalf);
    }
    evidence.advice = adviceOn(model);
    return evidence;
}

} // namespace tensorstep
