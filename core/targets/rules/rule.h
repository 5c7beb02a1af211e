#pragma once

// The language in which a target's demands are data. A table has a row for each demand, in the order in which the
// target checks them:
//
//     {{Floor, Ceil}, type(in(0), kF32).prints("Type {type} is not supported.")}
//
// A need skips the operands that a node omits, unless it is about their presence.

#include "core/targets/rules/node_facts.h"
#include "core/targets/rules/refusal.h"

#include <array>
#include <limits>

namespace tensorstep::targets {

/// Builtin operators, or one custom operator by name.
class OpSet {
public:
    constexpr OpSet(std::initializer_list<Op> ops)
    {
        for (const Op op : ops) {
            words_[static_cast<size_t>(op) / 64] |= uint64_t{1} << (static_cast<size_t>(op) % 64);
        }
    }
    constexpr OpSet(const char* customName) : customName_(customName) {}

    constexpr OpSet operator|(OpSet other) const
    {
        for (size_t word = 0; word < words_.size(); ++word) {
            other.words_[word] |= words_[word];
        }
        return other;
    }

    bool contains(const OperatorCode& code) const
    {
        if (code.op == Op::Custom) {
            return customName_ != nullptr && code.customName == customName_;
        }
        const auto bit = static_cast<size_t>(code.op);
        return isKnown(code.op) && (words_[bit / 64] >> (bit % 64) & 1) != 0;
    }

private:
    std::array<uint64_t, (kOpCount + 63) / 64> words_{};
    const char* customName_ = nullptr;
};

struct TypeSet {
    uint32_t bits = 0;

    constexpr TypeSet operator|(TypeSet other) const { return {bits | other.bits}; }
    constexpr bool contains(DataType type) const { return isKnown(type) && (bits >> static_cast<int>(type) & 1) != 0; }
};

constexpr TypeSet only(DataType type)
{
    return {1U << static_cast<int>(type)};
}

constexpr TypeSet kF32 = only(DataType::Float32), kF16 = only(DataType::Float16), kBf16 = only(DataType::BFloat16);
constexpr TypeSet kI2 = only(DataType::Int2), kI4 = only(DataType::Int4), kI8 = only(DataType::Int8);
constexpr TypeSet kI16 = only(DataType::Int16), kI32 = only(DataType::Int32), kI64 = only(DataType::Int64);
constexpr TypeSet kU4 = only(DataType::UInt4), kU8 = only(DataType::UInt8), kU16 = only(DataType::UInt16);
constexpr TypeSet kU32 = only(DataType::UInt32), kU64 = only(DataType::UInt64);
constexpr TypeSet kBool = only(DataType::Bool), kString = only(DataType::String);
constexpr TypeSet kF8 = only(DataType::Float8E4M3) | only(DataType::Float8E5M2);
constexpr TypeSet kEightBit = kI8 | kU8;

/// Positions among a node's inputs and outputs, as bits. The last bit stands for all from there on.
struct Operands {
    uint32_t inputs = 0;
    uint32_t outputs = 0;

    constexpr Operands operator|(Operands other) const { return {inputs | other.inputs, outputs | other.outputs}; }
};

constexpr Operands in(int position)
{
    return {.inputs = 1U << position};
}

/// Both included.
constexpr Operands in(int first, int last)
{
    return {.inputs = (2U << last) - (1U << first)};
}

constexpr Operands out(int position)
{
    return {.outputs = 1U << position};
}

constexpr Operands kInputs{.inputs = ~0U}, kOutputs{.outputs = ~0U}, kAll = kInputs | kOutputs;
constexpr Operands kOut = out(0), kInOut = in(0) | kOut;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

using Predicate = bool (*)(const NodeFacts&);

struct Need {
    enum class Kind : uint8_t {
        InputCount,
        OutputCount,
        Present,
        Absent,
        Type,
        SameType,
        Rank,
        SameShape,
        NotEmpty,
        Stored,
        Fixed,
        Computed,
        Variable,
        Quantized,
        PerTensor,
        ChannelAxis,
        ZeroPoint,
        Scale,
        SameQuantization,
        ScaleRatio,
        Option,
        Holds,
    };

    Kind kind = Kind::Holds;
    Operands operands = {};
    TypeSet types = {};
    double low = 0;
    double high = 0;
    const char* option = nullptr;
    Predicate predicate = nullptr;
    Operands guard = {};
    TypeSet guardTypes = {};
    const char* reason = nullptr;
    const char* printed = nullptr;
    const char* remedy = nullptr;

    /// The need applies only if all of these operands have one of these types.
    constexpr Need when(Operands which, TypeSet among) const
    {
        Need need = *this;
        need.guard = which;
        need.guardTypes = among;
        return need;
    }
    /// Words that go before the description of what is wrong.
    constexpr Need because(const char* text) const { return with(&Need::reason, text); }
    /// The target's own message. {type} and {code} are the offending operand's type as the target names and numbers it,
    /// {in0}, {in1} and {out0} those operands' types, and {op} and {node} the node's.
    constexpr Need prints(const char* text) const { return with(&Need::printed, text); }
    /// In place of the usual advice for this kind of need.
    constexpr Need advises(const char* text) const { return with(&Need::remedy, text); }

private:
    constexpr Need with(const char* Need::* field, const char* text) const
    {
        Need need = *this;
        need.*field = text;
        return need;
    }
};

// clang-format off
constexpr Need inputCount(double low, double high) { return {.kind = Need::Kind::InputCount, .low = low, .high = high}; }
constexpr Need outputCount(double low, double high) { return {.kind = Need::Kind::OutputCount, .low = low, .high = high}; }
constexpr Need present(Operands operands) { return {Need::Kind::Present, operands}; }
constexpr Need absent(Operands operands) { return {Need::Kind::Absent, operands}; }
constexpr Need type(Operands operands, TypeSet types) { return {Need::Kind::Type, operands, types}; }
constexpr Need sameType(Operands operands) { return {Need::Kind::SameType, operands}; }
constexpr Need rank(Operands operands, double low, double high) { return {Need::Kind::Rank, operands, {}, low, high}; }
constexpr Need rank(Operands operands, double exactly) { return rank(operands, exactly, exactly); }
constexpr Need sameShape(Operands operands) { return {Need::Kind::SameShape, operands}; }
constexpr Need notEmpty(Operands operands) { return {Need::Kind::NotEmpty, operands}; }
/// A constant in the file.
constexpr Need stored(Operands operands) { return {Need::Kind::Stored, operands}; }
/// A constant in the file, or one that the delegate folds.
constexpr Need fixed(Operands operands) { return {Need::Kind::Fixed, operands}; }
constexpr Need computed(Operands operands) { return {Need::Kind::Computed, operands}; }
constexpr Need variable(Operands operands) { return {Need::Kind::Variable, operands}; }
/// These three are about integer operands only.
constexpr Need quantized(Operands operands) { return {Need::Kind::Quantized, operands}; }
constexpr Need perTensor(Operands operands) { return {Need::Kind::PerTensor, operands}; }
constexpr Need channelAxis(Operands operands, double axis) { return {Need::Kind::ChannelAxis, operands, {}, axis, axis}; }
constexpr Need zeroPoint(Operands operands, double value) { return {Need::Kind::ZeroPoint, operands, {}, value, value}; }
/// The tolerance is a share of the value.
constexpr Need scale(Operands operands, double value, double tolerance = 0) { return {Need::Kind::Scale, operands, {}, value, tolerance}; }
/// The tolerance is a difference of scales.
constexpr Need sameQuantization(Operands operands, double tolerance = 0) { return {Need::Kind::SameQuantization, operands, {}, 0, tolerance}; }
/// The product of the operands' scales over the output's, for every channel: at least `low`, and below `high`.
constexpr Need scaleRatio(Operands operands, double low, double high) { return {Need::Kind::ScaleRatio, operands, {}, low, high}; }
constexpr Need option(const char* name, double low, double high) { return {.kind = Need::Kind::Option, .low = low, .high = high, .option = name}; }
constexpr Need option(const char* name, double exactly) { return option(name, exactly, exactly); }
/// For what the others cannot say. `otherwise` describes a node that fails the test.
constexpr Need holds(Predicate test, const char* otherwise) { return {.predicate = test, .reason = otherwise}; }
// clang-format on

struct Rule {
    OpSet ops;
    Need need;
};

/// The first rule that the node breaks. The reason is a clause, such as "its bias is int8, not int32".
std::optional<Refusal> firstBroken(std::span<const Rule> rules, const NodeFacts& node, Refusal::Effect effect);
/// The same for a need of every operator.
std::optional<Refusal> check(const Need& need, const NodeFacts& node, Refusal::Effect effect);
/// What the node has that breaks the need, without what was expected: "its bias is int8". Empty if it meets the need.
std::string factAgainst(const Need& need, const NodeFacts& node);

/// "FLOAT32", as runtimes print it.
std::string runtimeNameOf(DataType type);

} // namespace tensorstep::targets
