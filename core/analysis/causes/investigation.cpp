#include "core/analysis/causes/investigation.h"

#include "core/analysis/causes/hypothesis.h"
#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep::causes {
namespace {

constexpr double kNoHarm = std::numeric_limits<double>::infinity();
/// A remedy has to remove three quarters of the error's power.
constexpr double kLeastGainDb = 6;
/// Outputs as good as this may be those of a sound quantization, so it takes a larger gain to blame a node.
constexpr double kFairDb = 20;
constexpr double kLeastGainIfFairDb = 15;
/// A misread input is wrong for certain, so the least visible change of the outputs counts.
constexpr double kUnchangedDb = 50;
/// Of two remedies that come this close, the smaller says more.
constexpr double kTieDb = 3;
/// Below this, and with nothing proven, the user is told that the outputs are bad.
constexpr double kBadDb = 8;
constexpr size_t kMostTried = 8;
constexpr size_t kMostUnproven = 3;
constexpr double kWorthMentioning = 0.5;

bool bringsBack(double before, double after)
{
    return before < kUnharmedDb &&
           after - std::max(before, 0.0) >= (before < kFairDb ? kLeastGainDb : kLeastGainIfFairDb);
}

bool hasQuantizedActivations(const Model& model)
{
    return std::ranges::any_of(model.subgraphs, [](const Subgraph& graph) {
        return std::ranges::any_of(graph.tensors,
                                   [](const TensorInfo& info) { return !info.isConstant() && capacityOf(info); });
    });
}

/// The twin holds every weight as a float.
bool twinFitsInMemory(const Scenario& scenario)
{
    double bytes = 0;
    for (const Subgraph& graph : scenario.model->subgraphs) {
        for (const TensorInfo& info : graph.tensors) {
            bytes += info.isConstant() ? static_cast<double>(info.shape.count()) * sizeof(float) : 0;
        }
    }
    return bytes <= static_cast<double>(std::max(scenario.engine.memoryBudget, EngineOptions().memoryBudget));
}

class Investigator {
public:
    Investigator(Lab& lab, const Original* original, const CancelFlag& cancel)
        : lab_(lab), original_(original), cancel_(cancel), survey_(lab.model())
    {}

    Investigation run()
    {
        const bool hasTwin = hasFloatTwin(lab_.scenario());
        if (original_ != nullptr) {
            reference_ = original_->readings;
            result_.harm = harmWith({});
            if (!result_.harm || result_.harm->snrDb >= kUnharmedDb) {
                tryInputs({});
                return result_;
            }
            if (hasTwin) {
                fitImpliedActivations(lab_, reference_);
            }
        }
        Hypotheses hypotheses;
        if (hasTwin) {
            Readings twin = lab_.run(lab_.everythingInFloat(), std::bind_front(&Survey::add, &survey_));
            if (original_ == nullptr) {
                reference_ = std::move(twin);
                result_.harm = harmWith({});
            }
            hypotheses = activationHypotheses(lab_, survey_);
        }
        if ((hasTwin || original_ != nullptr) && twinFitsInMemory(lab_.scenario())) {
            std::ranges::move(weightHypotheses(lab_, survey_, original_, cancel_), std::back_inserter(hypotheses));
        }
        std::ranges::stable_sort(hypotheses, std::greater(), &Hypothesis::strength);
        // Whatever else goes wrong follows from a wrong input.
        if (!tryInputs(hypotheses)) {
            search(hypotheses, hasTwin);
        }
        return std::move(result_);
    }

private:
    std::optional<Harm> harmWith(const Remedy& remedy) { return harmOf(lab_.gauges(), reference_, lab_.run(remedy)); }

    double snrWith(const Remedy& remedy)
    {
        const std::optional<Harm> harm = harmWith(withExactConstants(remedy));
        return harm ? harm->snrDb : -kNoHarm;
    }

    /// A bad scale also spoils the weights and biases around it, which only the original can give back.
    Remedy withExactConstants(Remedy remedy) const
    {
        for (const NodeId id : original_ != nullptr ? remedy.inFloat : std::set<NodeId>()) {
            const Dataflow& flow = lab_.flow(id.subgraph);
            for (const int tensor : flow.op(id.node).inputs) {
                if (tensor < 0 || !flow.info(tensor).isConstant() || !flow.info(tensor).quantization.isAffine() ||
                    remedy.constants.contains({id.subgraph, tensor})) {
                    continue;
                }
                const Tensor exact = original_->constant(id, tensor);
                const RealNumbers rounded = flow.weight(tensor);
                if (exact && rounded.value() && exact.shape() == rounded.value().shape()) {
                    Difference difference;
                    difference.add({exact, {}}, rounded, cancel_);
                    if (difference.maxAbs() <= std::ranges::max(flow.info(tensor).quantization.scales)) {
                        remedy.constants[{id.subgraph, tensor}] = exact;
                    }
                }
            }
        }
        return remedy;
    }

    std::string trialOf(const Hypothesis& hypothesis) const
    {
        constexpr size_t kMostListed = 6;
        if (!hypothesis.trial.empty()) {
            return hypothesis.trial;
        }
        const std::vector<NodeId> nodes(hypothesis.remedy.inFloat.begin(), hypothesis.remedy.inFloat.end());
        return fmt::format("{}{} {} in float", original_ != nullptr ? "B's " : "", nodes.size() > 1 ? "nodes" : "node",
                           shortListText(nodes, kMostListed, [](NodeId id) { return std::to_string(id.node); }));
    }

    Experiment experimentOf(const Hypothesis& hypothesis, const std::string& what, double before, double after) const
    {
        return {fmt::format("with {}, {} goes from {} to {}", trialOf(hypothesis), what, formatSnr(before),
                            formatSnr(after)),
                before, after, withExactConstants(hypothesis.remedy)};
    }

    void prove(const Hypothesis& hypothesis, Experiment experiment)
    {
        result_.proven.emplace_back(hypothesis.explanation).experiment = std::move(experiment);
    }

    bool tryInputs(const Hypotheses& others)
    {
        for (const Hypothesis& hypothesis : inputHypotheses(lab_)) {
            // Both sides of a comparison get the same inputs, right or wrong.
            if ((hypothesis.remedyIsReference && original_ != nullptr) || isStretchedByOthers(hypothesis, others)) {
                continue;
            }
            std::optional<Experiment> experiment =
                hypothesis.remedyIsReference ? std::nullopt : tryAgainstTwin(hypothesis);
            bool isProven = experiment && bringsBack(experiment->beforeDb, experiment->afterDb);
            // On an input that is far out of range, the twin may be just as wrong.
            if (!isProven && (hypothesis.remedyIsReference || hypothesis.strength >= kWorthMentioning)) {
                experiment = tryAsReference(hypothesis);
                isProven = experiment && experiment->beforeDb < kUnchangedDb;
            }
            if (experiment && isProven) {
                prove(hypothesis, *experiment);
            } else {
                result_.unproven.emplace_back(hypothesis.explanation).experiment = experiment;
            }
        }
        return !result_.proven.empty();
    }

    /// Whether the input's range is that of a constant, or of something that it is joined with.
    bool isStretchedByOthers(const Hypothesis& input, const Hypotheses& others) const
    {
        const TensorId id = input.explanation.tensor;
        const std::vector<int>& readers = lab_.flow(id.subgraph).readers(id.tensor);
        return input.explanation.symptom == Cause::CoarseScale &&
               std::ranges::any_of(others, [&](const Hypothesis& other) {
                   const Explanation& found = other.explanation;
                   return (found.cause == Cause::ExtremeConstant || found.cause == Cause::SharedScale) &&
                          found.tensor.subgraph == id.subgraph && std::ranges::count(readers, found.node) > 0;
               });
    }

    std::optional<Experiment> tryAsReference(const Hypothesis& hypothesis)
    {
        const Readings corrected = lab_.run(hypothesis.remedy);
        const std::optional<Harm> harm = harmOf(lab_.gauges(), corrected, lab_.run({}));
        if (!harm) {
            return std::nullopt;
        }
        return Experiment{fmt::format("against a run with {}, {} has an SNR of {}", hypothesis.trial, harm->what,
                                      formatSnr(harm->snrDb)),
                          harm->snrDb, kNoHarm, hypothesis.remedy};
    }

    /// The twin gets the changed input too.
    std::optional<Experiment> tryAgainstTwin(const Hypothesis& hypothesis)
    {
        if (!result_.harm || result_.harm->snrDb >= kUnharmedDb) {
            return std::nullopt;
        }
        Remedy twin = lab_.everythingInFloat();
        twin.include(hypothesis.remedy);
        const Readings reference = lab_.run(twin);
        const std::optional<Harm> harm = harmOf(lab_.gauges(), reference, lab_.run(hypothesis.remedy));
        if (!harm) {
            return std::nullopt;
        }
        return experimentOf(hypothesis, result_.harm->what, result_.harm->snrDb, harm->snrDb);
    }

    void search(const Hypotheses& hypotheses, bool hasTwin)
    {
        Hypotheses testable;
        Hypotheses lastResorts;
        for (const Hypothesis& hypothesis : hypotheses) {
            if (!hypothesis.remedy.inFloat.empty()) {
                (hypothesis.isLastResort ? lastResorts : testable).push_back(hypothesis);
            }
        }
        if (result_.harm && result_.harm->snrDb < kUnharmedDb) {
            const Harm harm = *result_.harm;
            tryEach(testable, harm);
            if (result_.proven.empty()) {
                tryEach(lastResorts, harm);
            }
            if (result_.proven.empty() && testable.size() > 1) {
                tryTogether(testable, harm);
            }
            if (result_.proven.empty() && original_ != nullptr && original_->suspect) {
                trySuspect(*original_->suspect, harm);
            }
            if (result_.proven.empty() && hasTwin && harm.isTelling && harm.snrDb < kRuinedOutputsDb) {
                searchNodes(harm);
            }
            result_.isUnexplained = result_.proven.empty() && harm.snrDb < kBadDb && harm.isTelling;
        }
        if (std::optional<Explanation> rescaled = firstRescaledTensor(lab_, survey_);
            rescaled && result_.proven.empty()) {
            result_.unproven.push_back(std::move(*rescaled));
            return;
        }
        for (const Hypothesis& hypothesis : hypotheses) {
            if (result_.proven.empty() && result_.unproven.size() < kMostUnproven && !hypothesis.isLastResort &&
                hypothesis.strength >= kWorthMentioning) {
                result_.unproven.push_back(hypothesis.explanation);
            }
        }
    }

    void tryEach(const Hypotheses& hypotheses, const Harm& harm)
    {
        std::vector<std::pair<const Hypothesis*, double>> helpful;
        for (const Hypothesis& hypothesis : std::span(hypotheses).first(std::min(hypotheses.size(), kMostTried))) {
            if (const double after = snrWith(hypothesis.remedy); bringsBack(harm.snrDb, after)) {
                helpful.emplace_back(&hypothesis, after);
            }
        }
        if (helpful.empty()) {
            return;
        }
        // Each of them removes most of the error, so they are views of one cause.
        const double best = std::ranges::max(helpful, {}, [](const auto& each) { return each.second; }).second;
        const auto [hypothesis, after] = std::ranges::min(helpful, {}, [&](const auto& each) {
            const Cause cause = each.first->explanation.cause;
            return std::tuple(each.second < best - kTieDb, cause == Cause::Clipping || cause == Cause::CoarseScale,
                              each.first->remedy.inFloat.size());
        });
        prove(*hypothesis, experimentOf(*hypothesis, harm.what, harm.snrDb, after));
    }

    /// Several causes hide each other: undoing one changes little while the others remain.
    void tryTogether(const Hypotheses& hypotheses, const Harm& harm)
    {
        const auto allBut = [&](size_t first, size_t last) {
            Remedy remedy;
            for (size_t i = 0; i < hypotheses.size(); ++i) {
                remedy.include(i < first || i >= last ? hypotheses[i].remedy : Remedy());
            }
            return snrWith(remedy);
        };
        const double after = allBut(0, 0);
        if (!bringsBack(harm.snrDb, after)) {
            return;
        }
        const size_t worst = mostHarmful(hypotheses.size(), allBut);
        if (const double before = allBut(worst, worst + 1); before < kFairDb && bringsBack(before, after)) {
            Experiment experiment = experimentOf(hypotheses[worst], harm.what, before, after);
            experiment.description += fmt::format(", once {} {} set right too; as the model is, it has {}",
                                                  countOf(std::ssize(hypotheses) - 1, "other suspect"),
                                                  hypotheses.size() > 2 ? "are" : "is", formatSnr(harm.snrDb));
            for (const Hypothesis& other : hypotheses) {
                experiment.remedy.include(withExactConstants(other.remedy));
            }
            prove(hypotheses[worst], std::move(experiment));
        }
    }

    void trySuspect(TensorId id, const Harm& harm)
    {
        if (const std::optional<Hypothesis> hypothesis = hypothesisAbout(lab_, survey_, id)) {
            result_.ofSuspect = experimentOf(*hypothesis, harm.what, harm.snrDb, snrWith(hypothesis->remedy));
        }
    }

    /// Where statistics see nothing: finds the node that does most harm when all others run in float.
    void searchNodes(const Harm& harm)
    {
        const Remedy everything = lab_.everythingInFloat();
        const std::vector<NodeId> nodes(everything.inFloat.begin(), everything.inFloat.end());
        if (nodes.empty() || !bringsBack(harm.snrDb, snrWith(everything))) {
            return;
        }
        const size_t worst = mostHarmful(nodes.size(), [&](size_t first, size_t last) {
            Remedy others = everything;
            std::ranges::for_each(std::span(nodes).subspan(first, last - first),
                                  [&](NodeId id) { others.inFloat.erase(id); });
            return snrWith(others);
        });
        for (const Hypothesis& hypothesis : nodeHypotheses(lab_, survey_, nodes[worst])) {
            if (const double after = snrWith(hypothesis.remedy); bringsBack(harm.snrDb, after)) {
                prove(hypothesis, experimentOf(hypothesis, harm.what, harm.snrDb, after));
                return;
            }
        }
    }

    /// By halving. `snrWithOnly` leaves the candidates in [first, last) as they are, and remedies the others.
    static size_t mostHarmful(size_t count, const std::function<double(size_t, size_t)>& snrWithOnly)
    {
        size_t first = 0;
        for (size_t last = count; last - first > 1;) {
            const size_t middle = first + (last - first) / 2;
            // Of two halves that both ruin the outputs, the earlier one is the cause.
            if (std::max(snrWithOnly(first, middle), 0.0) <= std::max(snrWithOnly(middle, last), 0.0)) {
                last = middle;
            } else {
                first = middle;
            }
        }
        return first;
    }

    Lab& lab_;
    const Original* original_;
    const CancelFlag& cancel_;
    Survey survey_;
    Readings reference_;
    Investigation result_;
};

} // namespace

bool hasFloatTwin(const Scenario& scenario)
{
    return !computesInFloat(scenario.engine.numerics) && hasQuantizedActivations(*scenario.model) &&
           twinFitsInMemory(scenario);
}

Investigation investigate(Lab& lab, const Original* original, const CancelFlag& cancel)
{
    return Investigator(lab, original, cancel).run();
}

} // namespace tensorstep::causes
