#include "core/targets/rules/rule.h"

#include "core/base/list_text.h"
#include "core/model/operator_description.h"

#include <algorithm>
#include <cmath>

namespace tensorstep::targets {
namespace {

using Kind = Need::Kind;

constexpr int kLastPosition = 31;

struct Operand {
    bool isInput = true;
    int position = 0;
    int index = -1;
};

struct Breach {
    std::string clause;
    int tensor = -1;
};

/// Calls `visit` for each selected operand that the node has, until it returns true.
template <class Visit>
bool anyOperand(const NodeFacts& node, Operands operands, Visit visit)
{
    for (const bool isInput : {true, false}) {
        const std::vector<int>& indices = isInput ? node.op().inputs : node.op().outputs;
        const uint32_t selected = isInput ? operands.inputs : operands.outputs;
        for (int position = 0; selected != 0 && position < std::ssize(indices); ++position) {
            if ((selected >> std::min(position, kLastPosition) & 1) != 0 && indices[position] >= 0 &&
                visit(Operand{isInput, position, indices[position]})) {
                return true;
            }
        }
    }
    return false;
}

std::string nameOf(const NodeFacts& node, Operand operand)
{
    const OperatorDescription description = descriptionOf(node.code(), node.options());
    const std::string name =
        operand.isInput ? description.inputName(operand.position) : description.outputName(operand.position);
    // The sentences around it are in the singular.
    const bool isPlural = name.ends_with('s') && !name.ends_with("bias") && !name.ends_with("axis");
    return name.size() == 1 ? "input " + name : name + (isPlural ? " tensor" : "");
}

std::string typesText(TypeSet types)
{
    std::vector<DataType> members;
    for (int type = 0; type < kDataTypeCount; ++type) {
        if (types.contains(static_cast<DataType>(type))) {
            members.push_back(static_cast<DataType>(type));
        }
    }
    const std::string last = toString(members.back());
    members.pop_back();
    return members.empty() ? last : listText(members, [](DataType type) { return toString(type); }) + " or " + last;
}

std::string rangeText(const Need& need)
{
    if (need.low == need.high) {
        return fmt::format("{}", need.low);
    }
    return need.high == kUnbounded ? fmt::format("{} or more", need.low) : fmt::format("{} to {}", need.low, need.high);
}

bool isWithin(const Need& need, double value)
{
    return value >= need.low && value <= need.high;
}

/// What is wrong with one operand, as words that follow its name; empty if nothing is.
std::string flawOf(const Need& need, const NodeFacts& node, int index)
{
    const TensorInfo& info = node.tensor(index);
    const Quantization& quantization = info.quantization;
    switch (need.kind) {
    case Kind::Absent: return "is present, not omitted";
    case Kind::Type:
        return need.types.contains(info.type) ? "" : fmt::format("is {}, not {}", info.type, typesText(need.types));
    case Kind::Rank:
        return isWithin(need, info.shape.rank())
                   ? ""
                   : fmt::format("has rank {}, not {}", info.shape.rank(), rangeText(need));
    case Kind::NotEmpty: return info.shape.count() > 0 ? "" : "has no elements";
    case Kind::Stored: return info.isConstant() ? "" : "is computed, not constant";
    case Kind::Fixed: return node.isFixed(index) ? "" : "is computed, not constant";
    case Kind::Computed: return node.isFixed(index) ? "is constant, not computed" : "";
    case Kind::Variable: return info.isVariable ? "" : "is not a variable";
    case Kind::Quantized: return !isInteger(info.type) || quantization.isAffine() ? "" : "has no scale";
    case Kind::PerTensor:
        if (!isInteger(info.type) || quantization.scales.size() == 1) {
            return "";
        }
        return quantization.isAffine() ? "has a scale for each channel, not one for all" : "has no scale";
    case Kind::ChannelAxis:
        return !quantization.isPerChannel() || isWithin(need, quantization.axis)
                   ? ""
                   : fmt::format("has scales along axis {}, not {}", quantization.axis, rangeText(need));
    case Kind::ZeroPoint: {
        const auto differs = [&](int64_t value) { return !isWithin(need, static_cast<double>(value)); };
        const auto found = std::ranges::find_if(quantization.zeroPoints, differs);
        const int64_t value = found != quantization.zeroPoints.end() ? *found : quantization.zeroPoint();
        const bool passes = quantization.isPerChannel() ? found == quantization.zeroPoints.end() : !differs(value);
        return passes ? "" : fmt::format("has the zero point {}, not {}", value, rangeText(need));
    }
    case Kind::Scale:
        return std::abs(quantization.scale() - need.low) <= need.high * need.low
                   ? ""
                   : fmt::format("has the scale {}, not {} ({})", quantization.scale(), need.low,
                                 fmt::format("1/{}", 1 / need.low));
    default: return "";
    }
}

/// How an operand differs from the first one, as a noun; empty if it does not.
std::string differenceOf(const Need& need, const TensorInfo& first, const TensorInfo& other)
{
    if (need.kind == Kind::SameType) {
        return first.type == other.type ? "" : fmt::format("type ({} and {})", first.type, other.type);
    }
    if (need.kind == Kind::SameShape) {
        return first.shape == other.shape ? "" : fmt::format("shape ({} and {})", first.shape, other.shape);
    }
    const Quantization& a = first.quantization;
    const Quantization& b = other.quantization;
    if (std::abs(a.scale() - b.scale()) > need.high) {
        return fmt::format("scale ({} and {})", a.scale(), b.scale());
    }
    return a.zeroPoint() == b.zeroPoint() ? "" : fmt::format("zero point ({} and {})", a.zeroPoint(), b.zeroPoint());
}

std::optional<Breach> breachOfEach(const Need& need, const NodeFacts& node)
{
    std::optional<Breach> breach;
    anyOperand(node, need.operands, [&](Operand operand) {
        if (const std::string flaw = flawOf(need, node, operand.index); !flaw.empty()) {
            breach = {fmt::format("its {} {}", nameOf(node, operand), flaw), operand.index};
        }
        return breach.has_value();
    });
    return breach;
}

std::optional<Breach> breachOfSameness(const Need& need, const NodeFacts& node)
{
    std::optional<Operand> first;
    std::optional<Breach> breach;
    anyOperand(node, need.operands, [&](Operand operand) {
        first = first.value_or(operand);
        const std::string difference = differenceOf(need, node.tensor(first->index), node.tensor(operand.index));
        if (!difference.empty()) {
            breach = {
                fmt::format("its {} and {} differ in {}", nameOf(node, *first), nameOf(node, operand), difference),
                operand.index};
        }
        return breach.has_value();
    });
    return breach;
}

std::optional<Breach> breachOfPresence(const Need& need, const NodeFacts& node)
{
    for (int position = 0; position < kLastPosition; ++position) {
        if ((need.operands.inputs >> position & 1) != 0 && !node.has(position)) {
            return Breach{fmt::format("it has no {}", nameOf(node, {true, position}))};
        }
    }
    return std::nullopt;
}

std::optional<Breach> breachOfRatio(const Need& need, const NodeFacts& node)
{
    // In floats, as the targets compute it.
    float least = 1;
    float most = 1;
    std::string names;
    const bool lacksScale = anyOperand(node, need.operands, [&](Operand operand) {
        const std::vector<float>& scales = node.tensor(operand.index).quantization.scales;
        if (!scales.empty()) {
            least *= std::ranges::min(scales);
            most *= std::ranges::max(scales);
        }
        return scales.empty();
    });
    least /= node.output().quantization.scale();
    most /= node.output().quantization.scale();
    if (lacksScale || (least >= need.low && most < need.high)) {
        return std::nullopt;
    }
    anyOperand(node, need.operands, [&](Operand operand) {
        names += fmt::format("{}{} scale", names.empty() ? "" : " × ", nameOf(node, operand));
        return false;
    });
    return Breach{least < need.low
                      ? fmt::format("{} ÷ output scale is {:.3g}, below {:.3g}", names, least, need.low)
                      : fmt::format("{} ÷ output scale is {:.3g}, not below {:.3g}", names, most, need.high),
                  node.outputIndex(0)};
}

std::optional<Breach> breachOfOption(const Need& need, const NodeFacts& node)
{
    const Options::Field* field = node.options().find(need.option);
    const bool isReal = field != nullptr && std::holds_alternative<double>(field->value);
    if (isWithin(need, isReal ? node.options().real(need.option) : double(node.options().integer(need.option)))) {
        return std::nullopt;
    }
    if (field != nullptr && (!field->enumName.empty() || std::holds_alternative<bool>(field->value))) {
        return Breach{fmt::format("its {} is {}", need.option, toString(*field))};
    }
    return Breach{
        fmt::format("its {} is {}, not {}", need.option, field != nullptr ? toString(*field) : "0", rangeText(need))};
}

std::optional<Breach> breachOf(const Need& need, const NodeFacts& node)
{
    switch (need.kind) {
    case Kind::InputCount:
    case Kind::OutputCount: {
        const bool ofInputs = need.kind == Kind::InputCount;
        const int count = ofInputs ? node.inputCount() : node.outputCount();
        if (isWithin(need, count)) {
            return std::nullopt;
        }
        return Breach{fmt::format("its {} number {}, not {}", ofInputs ? "inputs" : "outputs", count, rangeText(need))};
    }
    case Kind::Present: return breachOfPresence(need, node);
    case Kind::SameType:
    case Kind::SameShape:
    case Kind::SameQuantization: return breachOfSameness(need, node);
    case Kind::ScaleRatio: return breachOfRatio(need, node);
    case Kind::Option: return breachOfOption(need, node);
    case Kind::Holds: return need.predicate(node) ? std::nullopt : std::optional(Breach());
    default: return breachOfEach(need, node);
    }
}

const char* usualRemedy(Kind kind)
{
    switch (kind) {
    case Kind::Type:
    case Kind::SameType:
        return "Convert the model again so that this operator gets types that the target has, or cast around it.";
    case Kind::Rank: return "Reshape before and after the operator, so that it gets a rank that the target has.";
    case Kind::Stored:
    case Kind::Fixed: return "Give the model fixed input shapes and convert it again, so that the operand is folded.";
    case Kind::Quantized:
    case Kind::PerTensor:
    case Kind::ChannelAxis:
    case Kind::ZeroPoint:
    case Kind::Scale:
    case Kind::SameQuantization:
        return "Restore the scales and zero points that the converter wrote, or quantize the model again. A trip "
               "through JSON rounds scales.";
    case Kind::ScaleRatio:
        return "Calibrate again on representative data: a range that is far too narrow or too wide gives such scales.";
    default: return "Rewrite this part of the model, and convert it again.";
    }
}

/// TfLiteType, which counts from 1 and has float16 further on.
int runtimeCodeOf(DataType type)
{
    const int stored = static_cast<int>(type);
    if (type == DataType::Float16) {
        return static_cast<int>(DataType::Float64);
    }
    return type == DataType::Float32 || type >= DataType::Float64 ? stored + 1 : stored;
}

std::string printedText(const char* pattern, const NodeFacts& node, DataType offending)
{
    return fmt::format(fmt::runtime(pattern), fmt::arg("type", runtimeNameOf(offending)),
                       fmt::arg("code", runtimeCodeOf(offending)), fmt::arg("in0", runtimeNameOf(node.input(0).type)),
                       fmt::arg("in1", runtimeNameOf(node.input(1).type)),
                       fmt::arg("out0", runtimeNameOf(node.output().type)), fmt::arg("op", node.code().name()),
                       fmt::arg("node", node.id().node));
}

} // namespace

std::optional<Refusal> check(const Need& need, const NodeFacts& node, Refusal::Effect effect)
{
    const auto failsGuard = [&](Operand operand) { return !need.guardTypes.contains(node.tensor(operand.index).type); };
    const std::optional<Breach> breach = anyOperand(node, need.guard, failsGuard) ? std::nullopt : breachOf(need, node);
    if (!breach) {
        return std::nullopt;
    }
    Refusal refusal{effect, breach->clause, "", need.remedy != nullptr ? need.remedy : usualRemedy(need.kind)};
    if (need.reason != nullptr) {
        refusal.reason = breach->clause.empty() ? need.reason : fmt::format("{}, and {}", need.reason, breach->clause);
    }
    if (need.printed != nullptr) {
        refusal.error = printedText(need.printed, node, node.tensor(breach->tensor).type);
    }
    if (breach->tensor >= 0) {
        refusal.tensor = TensorId{node.id().subgraph, breach->tensor};
    }
    return refusal;
}

std::string factAgainst(const Need& need, const NodeFacts& node)
{
    const std::optional<Refusal> refusal = check(need, node, Refusal::Effect::Invalid);
    return refusal ? refusal->reason.substr(0, refusal->reason.find(", not ")) : "";
}

std::optional<Refusal> firstBroken(std::span<const Rule> rules, const NodeFacts& node, Refusal::Effect effect)
{
    const OperatorCode& code = node.code();
    for (const Rule& rule : rules) {
        if (rule.ops.contains(code)) {
            if (std::optional<Refusal> refusal = check(rule.need, node, effect)) {
                return refusal;
            }
        }
    }
    return std::nullopt;
}

std::string runtimeNameOf(DataType type)
{
    std::string name = toString(type);
    for (char& letter : name) {
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    return name;
}

} // namespace tensorstep::targets
