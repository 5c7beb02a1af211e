#include "core/analysis/causes/harm.h"

#include "core/model/data_movement.h"
#include "core/runtime/elements.h"

#include <cmath>
#include <set>

namespace tensorstep::causes {
namespace {

/// The format fixes this step for probabilities, so it is nobody's mistake.
constexpr double kProbabilityStep = 1.0 / 256;
/// Probabilities are judged as if at least one were a half, so that "nothing found" need not be precise.
constexpr double kLeastProbabilityEnergy = 0.25;
/// A logit this far below the highest of its row has no say, as when it is masked.
constexpr float kDeadLogit = 12;
/// A part is judged apart when the loudest has this many times its power.
constexpr double kQuietPart = 16;
constexpr int64_t kHandful = 16;
constexpr double kFewOutputSteps = 8;

/// The node that computes the values, past those that only convert or move them; -1 without one.
int computingNode(const Dataflow& flow, int tensor, bool* isGathered = nullptr)
{
    int node = flow.links.producer(tensor);
    while (node >= 0) {
        const Op op = flow.code(node).op;
        const std::vector<int>& inputs = flow.op(node).inputs;
        const std::vector<int> copied =
            flow.isConversion(node) ? std::vector{0} : copiedInputs(op, static_cast<int>(inputs.size()));
        const int before = copied.size() == 1 && inputs[copied[0]] >= 0 ? flow.links.producer(inputs[copied[0]]) : -1;
        if (before < 0 || before >= node) {
            break;
        }
        if (isGathered != nullptr && (op == Op::Gather || op == Op::GatherNd)) {
            *isGathered = true;
        }
        node = before;
    }
    return node;
}

Gauge::Kind kindOfValues(const Dataflow& flow, int tensor)
{
    const int node = tensor < 0 ? -1 : computingNode(flow, tensor);
    const Op op = node < 0 ? Op::Custom : flow.code(node).op;
    return op == Op::Logistic || op == Op::Softmax ? Gauge::Kind::Probabilities : Gauge::Kind::Values;
}

/// The least change of their operands can reorder their results.
bool picksWinners(const OperatorCode& code)
{
    return code.op == Op::ArgMax || code.op == Op::ArgMin || code.op == Op::TopkV2 ||
           code.op == Op::NonMaxSuppressionV4 || code.op == Op::NonMaxSuppressionV5 ||
           code.customName == "TFLite_Detection_PostProcess";
}

Gauge joinedGauge(const Dataflow& flow, int node)
{
    const TensorInfo& info = flow.info(flow.result(node));
    const int64_t axis = flow.op(node).options.integer("axis");
    Gauge gauge{.tensor = {flow.subgraph, flow.result(node)},
                .kind = Gauge::Kind::Probabilities,
                .step = info.quantization.scale(),
                .axis = static_cast<int>(axis < 0 ? axis + info.shape.rank() : axis)};
    for (const int input : flow.op(node).inputs) {
        const Shape shape = input < 0 ? Shape() : flow.info(input).shape;
        const bool hasAxis = flow.code(node).op == Op::Concatenation && gauge.axis >= 0 && gauge.axis < shape.rank();
        gauge.parts.push_back({hasAxis ? shape[gauge.axis] : 1, kindOfValues(flow, input)});
        gauge.kind = std::min(gauge.kind, gauge.parts.back().kind);
    }
    return gauge;
}

/// The axis of `tensor` that the given one of `source` has become by conversions, reshapes and transposes.
std::optional<int> movedAxis(const Dataflow& flow, int source, int axis, int tensor)
{
    std::vector<int> moves;
    for (; tensor != source; tensor = flow.op(moves.back()).inputs[0]) {
        moves.push_back(flow.links.producer(tensor));
        const Op op = flow.code(moves.back()).op;
        if (op != Op::Transpose && op != Op::Reshape && op != Op::Squeeze && op != Op::ExpandDims &&
            !flow.isConversion(moves.back())) {
            return std::nullopt;
        }
    }
    for (auto node = moves.rbegin(); node != moves.rend(); ++node) {
        const std::vector<int>& inputs = flow.op(*node).inputs;
        const Shape& from = flow.info(inputs[0]).shape;
        const Shape& to = flow.info(flow.result(*node)).shape;
        const bool transposes = flow.code(*node).op == Op::Transpose;
        const Tensor order =
            transposes && inputs.size() > 1 && flow.isWeight(inputs[1]) ? flow.weight(inputs[1]).value() : Tensor();
        const auto isSame = [&](int other) {
            return transposes ? order && other < order.count() && numberAt(order, other) == axis
                              : to[other] == from[axis] && to.count(other, to.rank()) == from.count(axis, from.rank());
        };
        int found = axis >= 0 && axis < from.rank() ? 0 : to.rank();
        while (found < to.rank() && !isSame(found)) {
            ++found;
        }
        if (found == to.rank()) {
            return std::nullopt;
        }
        axis = found;
    }
    return axis;
}

struct Energies {
    int64_t count = 0;
    double signal = 0;
    double error = 0;

    void add(double wanted, double found, Gauge::Kind kind)
    {
        const double allowed = kind == Gauge::Kind::Probabilities ? kProbabilityStep : 0;
        const double excess = std::isfinite(found) ? std::max(std::abs(wanted - found) - allowed, 0.0)
                                                   : std::numeric_limits<double>::infinity();
        ++count;
        signal += wanted * wanted;
        error += excess * excess;
    }
    double power() const { return count > 0 ? signal / static_cast<double>(count) : 0; }
    Harm harm(Gauge::Kind kind, double step, std::string what) const
    {
        const double least = kind == Gauge::Kind::Probabilities ? kLeastProbabilityEnergy : 0;
        return {error > 0 ? 10 * std::log10(std::max(signal, least) / error) : std::numeric_limits<double>::infinity(),
                std::move(what),
                count >= kHandful || std::sqrt(error / static_cast<double>(count)) > kFewOutputSteps * step};
    }
};

/// The part that each position along the axis belongs to; empty when the value has not the shape that the file says.
std::vector<size_t> partsAlongAxis(const Gauge& gauge, const Shape& shape)
{
    std::vector<size_t> owners;
    const int64_t length = gauge.axis >= 0 && gauge.axis < shape.rank() ? shape[gauge.axis] : 0;
    for (size_t part = 0; part < gauge.parts.size(); ++part) {
        if (gauge.parts[part].extent > length - std::ssize(owners)) {
            return {};
        }
        owners.insert(owners.end(), gauge.parts[part].extent, part);
    }
    return std::ssize(owners) == length ? owners : std::vector<size_t>();
}

void addReading(const Gauge& gauge, const Tensor& reference, const Tensor& actual, Energies& whole,
                std::vector<Energies>& parts)
{
    const std::span<const float> wanted = reference.values<float>();
    const std::span<const float> found = actual.values<float>();
    const std::vector<size_t> owners = partsAlongAxis(gauge, actual.shape());
    const int64_t inner = owners.empty() ? 1 : actual.shape().count(gauge.axis + 1, actual.rank());
    const int64_t row = actual.rank() > 0 ? actual.shape().back() : 1;
    float floor = -std::numeric_limits<float>::infinity();
    for (int64_t i = 0; i < actual.count(); ++i) {
        if (gauge.kind == Gauge::Kind::Logits && i % row == 0) {
            floor = std::ranges::max(wanted.subspan(i, row)) - kDeadLogit;
        }
        if (!std::isfinite(wanted[i]) || (wanted[i] < floor && found[i] < floor)) {
            continue;
        }
        whole.add(std::max(wanted[i], floor), std::max(found[i], floor), gauge.kind);
        if (!owners.empty()) {
            const size_t part = owners[i / inner % std::ssize(owners)];
            parts[part].add(wanted[i], found[i], gauge.parts[part].kind);
        }
    }
}

std::optional<Harm> harmAt(const Gauge& gauge, const std::vector<Tensor>& reference, const std::vector<Tensor>& actual)
{
    Energies whole;
    std::vector<Energies> parts(gauge.parts.size());
    for (size_t i = 0; i < std::min(reference.size(), actual.size()); ++i) {
        // An empty tensor may have an axis of any length.
        if (reference[i].count() == actual[i].count() && actual[i].count() > 0) {
            addReading(gauge, reference[i], actual[i], whole, parts);
        }
    }
    if (whole.count == 0) {
        return std::nullopt;
    }
    Harm worst =
        whole.harm(gauge.kind, gauge.step, gauge.kind == Gauge::Kind::Logits ? "the SOFTMAX's input" : "the output");
    const double loudest = parts.empty() ? 0 : std::ranges::max(parts, {}, &Energies::power).power();
    for (size_t part = 0; part < parts.size(); ++part) {
        if (parts[part].signal > 0 && parts[part].power() * kQuietPart < loudest) {
            Harm harm =
                parts[part].harm(gauge.parts[part].kind, gauge.step, fmt::format("part {} of the output", part));
            worst = harm.snrDb < worst.snrDb ? std::move(harm) : worst;
        }
    }
    return worst;
}

} // namespace

std::vector<Gauge> gaugesOf(const Dataflow& flow, const std::vector<int>& outputs)
{
    std::vector<Gauge> gauges;
    std::set<int> seen;
    std::vector<std::pair<int, bool>> pending;
    std::ranges::transform(outputs, std::back_inserter(pending), [](int output) { return std::pair(output, false); });
    while (!pending.empty()) {
        const auto [tensor, isLogits] = pending.back();
        pending.pop_back();
        if (tensor < 0 || flow.isWeight(tensor) || !seen.insert(tensor).second) {
            continue;
        }
        bool isGathered = false;
        const int node = computingNode(flow, tensor, &isGathered);
        if (node < 0) {
            continue;
        }
        const Op op = flow.code(node).op;
        if (op == Op::Softmax || op == Op::Cast || picksWinners(flow.code(node))) {
            for (const int input : flow.op(node).inputs) {
                pending.emplace_back(input, op == Op::Softmax);
            }
            continue;
        }
        const int judged = isGathered && flow.result(node) >= 0 ? flow.result(node) : tensor;
        if (!isFloat(flow.info(judged).type) && !capacityOf(flow.info(judged))) {
            continue;
        }
        Gauge::Kind kind = isLogits ? Gauge::Kind::Logits : kindOfValues(flow, judged);
        if ((op == Op::Concatenation || op == Op::Pack) && !isLogits && flow.result(node) >= 0) {
            Gauge& joined = gauges.emplace_back(joinedGauge(flow, node));
            kind = joined.kind;
            // The parts can still be rounded together on their way out.
            if (const std::optional<int> axis = movedAxis(flow, flow.result(node), joined.axis, judged)) {
                joined.tensor.tensor = judged;
                joined.axis = *axis;
                continue;
            }
        }
        gauges.push_back({{flow.subgraph, judged}, kind, flow.info(flow.origin(judged)).quantization.scale()});
    }
    return gauges;
}

std::optional<Harm> harmOf(const std::vector<Gauge>& gauges, const Readings& reference, const Readings& actual)
{
    std::optional<Harm> worst;
    for (const Gauge& gauge : gauges) {
        if (reference.contains(gauge.tensor) && actual.contains(gauge.tensor)) {
            std::optional<Harm> harm = harmAt(gauge, reference.at(gauge.tensor), actual.at(gauge.tensor));
            if (harm && (!worst || harm->snrDb < worst->snrDb)) {
                worst = std::move(harm);
            }
        }
    }
    return worst;
}

} // namespace tensorstep::causes
