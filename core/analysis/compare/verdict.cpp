// A node is judged by its own error alone. Where both sides compute it in the same formats, anything beyond rounding
// is a fault, and the first such node is the suspect. Otherwise some error is the price of the narrower format, and
// the suspect is the node that falls furthest below what that format should keep. That only nominates it:
// experiments on B then name the cause of what the outputs lose, or clear the node.

#include "core/analysis/compare/verdict.h"

#include "core/analysis/causes/scale_mismatch.h"
#include "core/analysis/compare/proof.h"
#include "core/base/text.h"

#include <cmath>
#include <set>

namespace tensorstep {
namespace {

using Kind = Change::Kind;

/// Below this a result is ruined, and of several ruined ones the first is the suspect.
constexpr double kRuinedSnr = 3;
constexpr int64_t kFewValues = 8;
constexpr double kFewSteps = 3;
constexpr double kSuddenDropDb = 12;

/// The own SNR below which a node is faulty, by the narrowest real number that it handles.
double leastHealthySnr(int bits)
{
    return bits < 8 ? 8 : bits == 8 ? 15 : bits <= 16 ? 35 : 60;
}

bool isReordered(const Comparison& comparison)
{
    return std::ranges::any_of(comparison.changes, [](const Change& change) {
        return change.kind == Kind::InputOrder || change.kind == Kind::OutputOrder;
    });
}

struct RowVerdict {
    Cause cause;
    std::string text;
};

class Judge {
public:
    explicit Judge(Comparison& comparison) : result_(comparison)
    {
        for (const ComparisonRow& row : comparison.rows) {
            measured_.insert(row.id());
            flowsA_.try_emplace(row.subgraph, *comparison.a.model, row.subgraph);
            if (!comparison.b.isDump()) {
                flowsB_.try_emplace(row.subgraphB, *comparison.b.model, row.subgraphB);
            }
        }
    }

    /// Returns whether the formats of the sides may be to blame, which experiments can tell.
    bool judge()
    {
        int suspect = -1;
        double worst = 0;
        bool sameFormats = true;
        for (int i = 0; i < std::ssize(result_.rows); ++i) {
            ComparisonRow& row = result_.rows[i];
            const double shortfall = shortfallOf(row);
            lowestSoFar_ = std::min(lowestSoFar_, row.total.snrDb());
            followsPartial_ = followsPartial_ || row.isPartial;
            row.faulty = shortfall > 0;
            sameFormats = sameFormats && (row.own.isZero() || (hasSameFormats(row) && row.isRounding(row.own)));
            if (shortfall > worst) {
                worst = shortfall;
                suspect = i;
            }
        }
        if (suspect >= 0) {
            blame(suspect);
        } else {
            acquit(sameFormats);
        }
        return !isDump() && (suspect >= 0 ? !hasSameFormats(result_.rows[suspect]) : !sameFormats);
    }

private:
    const Dataflow& flowA(const ComparisonRow& row) const { return flowsA_.at(row.subgraph); }
    const Dataflow& flowB(const ComparisonRow& row) const { return flowsB_.at(row.subgraphB); }
    bool numericsDiffer() const { return result_.a.numerics != result_.b.numerics; }
    bool isDump() const { return result_.b.isDump(); }
    const TensorInfo& infoB(const ComparisonRow& row) const { return result_.modelB().at(row.idInB()); }

    /// Whether the row's own error is that of one node, computed in the same formats on both sides.
    bool hasSameFormats(const ComparisonRow& row) const
    {
        if (row.isHalf || (isDump() && result_.a.numerics == Numerics::Fp16) ||
            (numericsDiffer() && (computesInFloat(result_.a.numerics) || computesInFloat(result_.b.numerics)))) {
            return false;
        }
        if (row.node < 0) {
            return storeAlike(flowA(row).info(row.tensor), infoB(row));
        }
        const std::vector<int>& inputs = flowA(row).op(row.node).inputs;
        if (isDump()) {
            return std::ranges::all_of(inputs, [&](int input) {
                return input < 0 || measured_.contains({row.subgraph, input}) || flowA(row).isWeight(input) ||
                       flowA(row).info(input).isVariable;
            });
        }
        const auto alike = [&](int a, int b) {
            return a < 0 || b < 0
                       ? a == b
                       : storeAlike(flowA(row).info(flowA(row).origin(a)), flowB(row).info(flowB(row).origin(b)));
        };
        return row.nodeB >= 0 && storeAlike(flowA(row).info(row.tensor), infoB(row)) &&
               std::ranges::equal(inputs, flowB(row).op(row.nodeB).inputs, alike) &&
               calledSubgraphs(flowA(row).model, flowA(row).op(row.node)).empty();
    }

    static int narrowestBits(const Dataflow& flow, int node, int result)
    {
        int bits = 32;
        const auto include = [&](const Subgraph& graph, int tensor) {
            const TensorInfo* info = tensor < 0 ? nullptr : &graph.tensors[tensor];
            if (info != nullptr &&
                (isFloat(info->type) || info->quantization.isAffine() || info->quantization.blocks)) {
                bits = std::min(bits, bitsOf(info->type));
            }
        };
        include(flow.graph, result);
        if (node < 0) {
            return bits;
        }
        for (const int input : flow.op(node).inputs) {
            include(flow.graph, input);
            include(flow.graph, flow.origin(input));
        }
        for (const int called : calledSubgraphs(flow.model, flow.op(node))) {
            for (int tensor = 0; tensor < std::ssize(flow.model.subgraphs[called].tensors); ++tensor) {
                include(flow.model.subgraphs[called], tensor);
            }
        }
        return bits;
    }

    /// Decibels by which the row's own error is too large; not above 0 when it is healthy.
    double shortfallOf(const ComparisonRow& row) const
    {
        if (row.own.maxAbs() <= result_.tolerance) {
            return 0;
        }
        // Without whole inputs a node cannot run alone, so its error has to stand out from what it may inherit.
        if (followsPartial_) {
            const bool standsOut = !row.isRounding(row.total) && row.total.snrDb() < lowestSoFar_ - kSuddenDropDb &&
                                   (!row.isHalf || row.total.snrDb() < leastHealthySnr(16));
            return standsOut ? std::numeric_limits<double>::infinity() : 0;
        }
        // Another runtime's kernel may be a few steps off by design, so only its SNR can tell a fault.
        if (hasSameFormats(row) && (row.isRounding(row.own) || !numericsDiffer())) {
            return row.isRounding(row.own) ? 0 : std::numeric_limits<double>::infinity();
        }
        if (row.own.nonFinite > 0) {
            return std::numeric_limits<double>::infinity();
        }
        // A few values may all lie near zero by chance, and then any rounding looks large beside them.
        if (row.own.count < kFewValues && row.own.maxAbs() <= kFewSteps * row.step) {
            return 0;
        }
        // The format fixes the scale of these, so their rounding is nobody's mistake.
        const Op op = row.node < 0 ? Op::Custom : flowA(row).code(row.node).op;
        if ((op == Op::Softmax || op == Op::Logistic || op == Op::Tanh || isDump()) && row.isRounding(row.own)) {
            return 0;
        }
        const bool halves = row.isHalf || result_.a.numerics == Numerics::Fp16 || result_.b.numerics == Numerics::Fp16;
        const int bits =
            std::min({narrowestBits(flowA(row), row.node, row.tensor),
                      isDump() ? 32 : narrowestBits(flowB(row), row.nodeB, row.tensorB), halves ? 16 : 32});
        const double shortfall = leastHealthySnr(bits) - std::max(row.own.snrDb(), kRuinedSnr);
        // An input that does not fit may be the data's fault, so a badly broken node goes before it.
        return row.node < 0 ? shortfall / 2 : shortfall;
    }

    void blame(int index)
    {
        RowVerdict explanation = explain(result_.rows[index]);
        if (!isDump() && explanation.cause != Cause::Weights && result_.rows[index].nodeB >= 0) {
            traceScaleMismatch(index, explanation);
        }
        ComparisonRow& row = result_.rows[index];
        row.faulty = true;
        const auto others = std::ranges::count_if(result_.rows, &ComparisonRow::faulty) - 1;
        result_.suspect = Suspect{index, explanation.cause};
        result_.verdict = fmt::format(
            "The suspect is {}, with an SNR of {} ({} on its own): {}.{}", result_.placeOf(row),
            formatSnr(row.total.snrDb()), formatSnr(row.own.snrDb()), explanation.text,
            others > 0 ? fmt::format(" Too much error also arises at {}.", countOf(others, "other tensor")) : "");
    }

    /// Moves the blame to the node before, if it is that one's scale which makes this one compute wrongly.
    void traceScaleMismatch(int& index, RowVerdict& explanation) const
    {
        const ComparisonRow& reader = result_.rows[index];
        const std::optional<ScaleMismatch> mismatch = findScaleMismatch(flowB(reader), reader.nodeB);
        const auto source = std::ranges::find(result_.rows, TensorId{reader.subgraphB, mismatch ? mismatch->input : -1},
                                              &ComparisonRow::idInB);
        if (!mismatch || source == result_.rows.end()) {
            return;
        }
        const double scale = infoB(*source).quantization.scales[0];
        if (!mismatch->byBias && misfitOf(reader) >= misfitOf(*source)) {
            explanation = {Cause::ScaleMismatch,
                           fmt::format("its scale in B is {:.4g}, but it has to keep its input's, {:.4g}",
                                       mismatch->expectedScale, scale)};
            return;
        }
        index = static_cast<int>(source - result_.rows.begin());
        explanation = {Cause::ScaleMismatch,
                       fmt::format("its scale in B is {:.4g}, but the {} of {}, which reads it, is made for {:.4g}",
                                   scale, mismatch->byBias ? "bias" : "result", result_.placeOf(reader),
                                   mismatch->expectedScale)};
    }

    /// How far B's range is from the span of A's values, as the logarithm of a factor.
    double misfitOf(const ComparisonRow& row) const
    {
        const double capacity = capacityOf(infoB(row)).value_or(ValueRange()).magnitude();
        return std::abs(std::log(capacity / row.total.rangeA.magnitude()));
    }

    RowVerdict explain(const ComparisonRow& row) const
    {
        if (row.own.nonFinite > 0) {
            return {Cause::NonFinite, fmt::format("only one side has a NaN or an infinity, in {}",
                                                  countOf(row.own.nonFinite, "element"))};
        }
        if (isDump()) {
            return explainDump(row);
        }
        for (const std::optional<RowVerdict>& found :
             {explainByNumerics(row),
              result_.b.numerics == Numerics::Real ? std::nullopt : explainRange(row, infoB(row), row.own.rangeA, "B"),
              result_.a.numerics == Numerics::Real
                  ? std::nullopt
                  : explainRange(row, flowA(row).info(row.tensor), row.own.rangeB, "A"),
              explainByChange(row), explainByNeighbour(row)}) {
            if (found) {
                return *found;
            }
        }
        return {Cause::Unknown, "its output range and its weights do not explain that, so look at the scales of its "
                                "operands and at what it computes inside"};
    }

    std::optional<RowVerdict> explainByNumerics(const ComparisonRow& row) const
    {
        if (!numericsDiffer() || !hasSameFormats(row) || explainByChange(row)) {
            return std::nullopt;
        }
        return RowVerdict{
            Cause::Kernel,
            fmt::format(
                "from the same operands, its kernel gives other results with {} numerics than with {}, by up to {}",
                toString(result_.b.numerics), toString(result_.a.numerics), ownErrorOf(row))};
    }

    static std::string ownErrorOf(const ComparisonRow& row)
    {
        return row.step > 0 ? fmt::format("{:.0f} quantization steps", row.own.maxAbs() / row.step)
                            : fmt::format("{:.4g}", row.own.maxAbs());
    }

    RowVerdict explainDump(const ComparisonRow& row) const
    {
        if (row.node < 0) {
            return {Cause::Unknown, "the dump was made from another input"};
        }
        if (row.isPartial) {
            return {Cause::Kernel,
                    fmt::format("its first {} are off by up to {}, far more than those before it, so its "
                                "kernel computes differently there",
                                countOf(row.own.count, "value"), ownErrorOf(row))};
        }
        return {Cause::Kernel,
                fmt::format("from the dump's own values it is off by up to {}, which is more than rounding, so {} "
                            "computes differently there, or the tensor was overwritten before it was dumped",
                            ownErrorOf(row),
                            hasSameFormats(row) ? "its kernel" : "it or a node before it that the dump lacks")};
    }

    /// `wanted` is what the other side computes.
    static std::optional<RowVerdict> explainRange(const ComparisonRow& row, const TensorInfo& info,
                                                  const ValueRange& wanted, std::string_view side)
    {
        const std::optional<ValueRange> capacity = capacityOf(info);
        if (!capacity) {
            return std::nullopt;
        }
        const double scale = info.quantization.scale();
        const std::string ranges = fmt::format("it holds {:.4g} to {:.4g} where the values span {:.4g} to {:.4g}",
                                               capacity->min, capacity->max, wanted.min, wanted.max);
        const double excess = std::max(wanted.max - capacity->max, capacity->min - wanted.min);
        if (excess > 2 * scale && excess >= 0.5 * row.own.maxAbs()) {
            const bool narrow = wanted.max - wanted.min > capacity->max - capacity->min;
            const std::string_view why = row.node < 0 ? "the data is not normalized as it was for calibration"
                                         : narrow     ? "its scale is too small"
                                                      : "its zero point is misplaced";
            return RowVerdict{Cause::Clipping, fmt::format("{} clips it, as {}: {}", side, why, ranges)};
        }
        if (scale == row.step && row.own.maxAbs() <= 1.5 * scale) {
            return RowVerdict{Cause::CoarseScale, fmt::format("its scale in {} is too coarse: {}, in steps of {:.4g}",
                                                              side, ranges, scale)};
        }
        return std::nullopt;
    }

    std::optional<RowVerdict> explainByChange(const ComparisonRow& row) const
    {
        const Change* weights = nullptr;
        const Change* other = nullptr;
        const std::vector<int> called =
            row.node < 0 ? std::vector<int>() : calledSubgraphs(flowA(row).model, flowA(row).op(row.node));
        for (const Change& change : result_.changes) {
            if (!change.nodeA || (change.nodeA != NodeId{flowA(row).subgraph, row.node} &&
                                  std::ranges::count(called, change.nodeA->subgraph) == 0)) {
                continue;
            }
            if (change.kind == Kind::Weights && (weights == nullptr || change.snrDb < weights->snrDb)) {
                weights = &change;
            } else if (other == nullptr && change.kind >= Kind::Operator && change.kind <= Kind::Shape) {
                other = &change;
            }
        }
        // Noise in a weight reaches the result at about its own level, so far finer noise is not the cause.
        constexpr double kMarginDb = 15;
        const bool weightsSuffice = weights != nullptr && weights->snrDb < std::max(row.own.snrDb(), 0.0) + kMarginDb;
        if (other != nullptr && !weightsSuffice) {
            return RowVerdict{Cause::Structure, fmt::format("the node is different in B ({})", other->text)};
        }
        if (weightsSuffice || (weights != nullptr && hasSameFormats(row))) {
            return RowVerdict{Cause::Weights, "its weights are different in B, at " + weights->text};
        }
        return std::nullopt;
    }

    std::optional<RowVerdict> explainByNeighbour(const ComparisonRow& row) const
    {
        for (const bool inA : {true, false}) {
            const Dataflow& flow = inA ? flowA(row) : flowB(row);
            const int node = inA ? row.node : row.nodeB;
            for (const int input : node < 0 ? std::vector<int>() : flow.op(node).inputs) {
                const int producer = input < 0 ? -1 : flow.links.producer(flow.origin(input));
                const Pairing& nodes = result_.matched.at(row.subgraph).matching.nodes;
                if (producer >= 0 && (inA ? nodes.inB(producer) : nodes.inA(producer)) < 0) {
                    return RowVerdict{Cause::Structure,
                                      fmt::format("only {} has {} before it", inA ? "A" : "B",
                                                  describe(NodeId{flow.subgraph, producer}, flow.code(producer)))};
                }
            }
        }
        return std::nullopt;
    }

    void acquit(bool onlyRounding)
    {
        const ComparisonRow* lowest = result_.worstRow();
        const auto computed = std::ranges::count_if(result_.rows, [](const auto& row) { return row.node >= 0; });
        if (lowest == nullptr || (computed == 0 && !result_.a.model->subgraphs[result_.a.subgraph].operators.empty())) {
            result_.verdict = "No computed tensor could be compared.";
        } else if (lowest->total.isZero() && isReordered(result_)) {
            result_.verdict = fmt::format("No suspect: B has the same values as A in {}.",
                                          countOf(std::ssize(result_.rows), "compared tensor"));
        } else if (lowest->total.isZero()) {
            result_.verdict = fmt::format("No suspect: B is identical to A in {}.",
                                          countOf(std::ssize(result_.rows), "compared tensor"));
        } else if (onlyRounding) {
            result_.onlyRounding = true;
            result_.verdict = fmt::format(
                "No suspect: the differences are only rounding. No node on its own is off by more than {}, as "
                "TFLite's own kernel sets are among themselves. The lowest SNR is {}, at {}.",
                lowest->step > 0 ? "one quantization step" : "the rounding of floats", formatSnr(lowest->total.snrDb()),
                result_.placeOf(*lowest));
        } else {
            const ComparisonRow& noisiest =
                *std::ranges::min_element(result_.rows, {}, [](const ComparisonRow& row) { return row.own.snrDb(); });
            result_.verdict = fmt::format("No suspect: no node adds more error than its number format explains. The "
                                          "most comes from {}, {} on its own. The lowest SNR is {}, at {}.",
                                          result_.placeOf(noisiest), formatSnr(noisiest.own.snrDb()),
                                          formatSnr(lowest->total.snrDb()), result_.placeOf(*lowest));
        }
    }

    Comparison& result_;
    /// By subgraph.
    std::map<int, Dataflow> flowsA_;
    std::map<int, Dataflow> flowsB_;
    /// The tensors of A that have a row.
    std::set<TensorId> measured_;
    /// Of the rows that were judged so far.
    double lowestSoFar_ = std::numeric_limits<double>::infinity();
    bool followsPartial_ = false;
};

/// Says when the outputs of a sequence part, and whether their error grows with time.
void judgeSequence(Comparison& comparison)
{
    constexpr double kApartDb = 15;
    constexpr double kDriftDb = 10;
    constexpr double kHarmlessDb = 40;
    const std::vector<double>& snr = comparison.snrByInvocation;
    const auto meanSnr = [](std::span<const double> part) {
        double noise = 0;
        for (const double decibels : part) {
            noise += std::pow(10, -decibels / 10) / static_cast<double>(part.size());
        }
        return -10 * std::log10(noise);
    };
    if (const auto apart = std::ranges::find_if(snr, [](double decibels) { return decibels < kApartDb; });
        apart != snr.end()) {
        comparison.partsAt = apart - snr.begin();
        comparison.verdict = fmt::format("The outputs part in invocation {}, at {}. {}", *comparison.partsAt,
                                         formatSnr(*apart), comparison.verdict);
    }
    if (const size_t quarter = snr.size() / 4; quarter > 1) {
        const double early = meanSnr(std::span(snr).first(quarter));
        const double late = meanSnr(std::span(snr).last(quarter));
        if (late < early - kDriftDb && late < kHarmlessDb) {
            comparison.verdict +=
                fmt::format(" The error grows with time, as when rounding builds up in the state: the outputs go from "
                            "{} in the first quarter of the sequence to {} in the last.",
                            formatSnr(early), formatSnr(late));
        }
    }
}

} // namespace

void reachHalfVerdict(Comparison& comparison, const std::optional<HalfFault>& fault)
{
    const auto row =
        std::ranges::find(comparison.rows, fault ? std::optional(fault->node) : std::nullopt, &ComparisonRow::nodeId);
    if (fault && row != comparison.rows.end()) {
        row->faulty = true;
        comparison.suspect =
            Suspect{static_cast<int>(row - comparison.rows.begin()), fault->evidence.cause, fault->experiment};
        comparison.verdict =
            fmt::format("The suspect is {}: {}. As proof, {}. {}", comparison.placeOf(*row), fault->evidence.problem,
                        fault->experiment.description, fault->evidence.advice);
    } else if (const ComparisonRow* lowest = comparison.worstRow();
               !fault && lowest != nullptr && comparison.stopMessage.empty()) {
        comparison.verdict =
            fmt::format("No suspect: half precision does not harm the outputs. The lowest SNR is {}, at {}.",
                        formatSnr(lowest->total.snrDb()), comparison.placeOf(*lowest));
    } else {
        Judge(comparison).judge();
    }
    judgeSequence(comparison);
}

void reachVerdict(Comparison& comparison, const Experimenter& experimenter)
{
    if (Judge(comparison).judge() && comparison.stopMessage.empty()) {
        const std::optional<Suspect>& suspect = comparison.suspect;
        weighExperiments(comparison,
                         experimenter(suspect ? std::optional(comparison.rows[suspect->row].idInB()) : std::nullopt));
    } else if (comparison.samples.size() == 1) {
        doubtBadOutputs(comparison);
    }
    judgeSequence(comparison);
    if (isReordered(comparison)) {
        comparison.isDoubtful = true;
        comparison.verdict +=
            " B's inputs or outputs are in another order, so code that takes them by position gets the wrong ones.";
    }
    if (const std::optional<double> agreement = comparison.agreement(); agreement && comparison.samples.size() > 1) {
        comparison.verdict +=
            fmt::format(" The top class is the same for {:.1f}% of the inputs; {} flipped.", 100 * *agreement,
                        std::ranges::count_if(comparison.samples, &ComparedSample::isFlipped));
    }
}

void attributeToNumerics(Comparison& comparison, Numerics numerics, bool exactly)
{
    clearSuspect(comparison);
    comparison.onlyRounding = true;
    comparison.verdict = fmt::format(
        "No suspect: the differences come from {}. With --numerics {}, {}.", descriptionOf(numerics),
        toString(numerics), exactly ? "A gives exactly the dump's values" : "no node is off by more than rounding");
    doubtBadOutputs(comparison);
    if (comparison.isDoubtful) {
        comparison.verdict +=
            fmt::format(" To find where that does harm, compare A with --numerics-b {}.", toString(numerics));
    }
}

} // namespace tensorstep
