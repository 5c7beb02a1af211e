#include "core/analysis/repair/repair.h"

#include "core/analysis/repair/mends.h"
#include "core/base/list_text.h"
#include "core/base/text.h"

#include <cmath>

namespace tensorstep {
namespace repairing {
namespace {

using causes::Hypotheses;
using causes::Hypothesis;

constexpr size_t kMostSteps = 12;
constexpr size_t kMostSuspects = 8;
/// The first change has to gain as much as a proof does, and later ones half of that.
constexpr double kFirstGainDb = 6;
constexpr double kLaterGainDb = 3;
/// Of two changes that come this close, the smaller one is taken.
constexpr double kAsGoodDb = 2;
/// Outputs that are better than this are not worth a node in float.
constexpr double kGoodInIntegersDb = 24;
constexpr double kUsableDb = 20;
/// Below this, the subfolders may have been matched with the wrong classes.
constexpr double kTrustedAccuracy = 0.7;
constexpr double kLostAccuracy = 0.2;

struct Attempt {
    RepairStep step;
    Plan plan;
    BuiltPlan built;
    /// On the trial inputs.
    double snrDb = 0;
};

struct Suspects {
    /// Kept alive for `survey`.
    ModelPtr model;
    causes::Survey survey;
    /// The strongest first.
    Hypotheses all;
};

/// An SNR below 0 dB says nothing of how far there is to go, and one far above a sound quantization's gains nothing.
double worthOf(double snrDb)
{
    return std::clamp(snrDb, 0.0, causes::kUnharmedDb + kLaterGainDb);
}

/// Unlike a range that is a little off, this is never part of a sound quantization.
bool destroysTensor(const Hypothesis& suspect)
{
    const Cause cause = suspect.explanation.cause;
    return suspect.strength >= 0.5 && cause != Cause::Clipping && cause != Cause::CoarseScale;
}

class Repairer {
public:
    Repairer(const RepairRequest& request, const CancelFlag& cancel, const DataSetProgress& progress)
        : request_(request),
          cancel_(cancel),
          evidence_(request, result_, cancel, progress),
          planner_(request.scenario.model(), evidence_),
          now_{.built = planner_.build({})}
    {}

    Repair run()
    {
        const causes::Harm harm = evidence_.harmOf(evidence_.heldOut, now_.built.model);
        require(harm.snrDb > -std::numeric_limits<double>::infinity() || request_.reference,
                "{}: the model does not run to its outputs, or they are not finite; `diagnose` says why", model().path);
        result_.beforeDb = result_.afterDb = harm.snrDb;
        now_.snrDb = evidence_.harmOf(evidence_.trial, now_.built.model).snrDb;
        const std::vector<causes::Explanation> proven = provenCauses();
        refuseWrongInputs(proven);
        const bool isBad = !proven.empty() || (harm.snrDb < causes::kRuinedOutputsDb && harm.isTelling) ||
                           (harm.snrDb < kUsableDb && std::ranges::any_of(suspects().all, destroysTensor));
        while (isBad && now_.snrDb < causes::kUnharmedDb && result_.steps.size() < kMostSteps && improve()) {
        }
        const auto input = std::ranges::find(proven, Cause::InputRange, &causes::Explanation::cause);
        const std::string caveat = input != proven.end() ? weighAgainstRescaling(*input) : "";
        result_.changes = now_.built.changes;
        noteChangedPorts();
        result_.verdict = verdictOn(harm.what, isBad) + caveat;
        return std::move(result_);
    }

private:
    const Model& model() const { return planner_.model(); }

    /// The model as mended so far, with the nodes and tensors of the unchanged one.
    causes::Lab currentLab()
    {
        Plan integers = now_.plan;
        integers.inFloat.clear();
        return evidence_.labFor(evidence_.trial,
                                now_.plan.inFloat.empty() ? now_.built.model : planner_.build(integers).model,
                                now_.plan.inFloat);
    }

    causes::Original original() const
    {
        return {evidence_.trial.wanted, [this](NodeId node, int tensor) {
                    const TensorId id{node.subgraph, tensor};
                    return evidence_.exact.contains(id) ? planner_.realOf(now_.plan, id) : Tensor();
                }};
    }

    std::vector<causes::Explanation> provenCauses()
    {
        causes::Lab lab = currentLab();
        const causes::Original twin = original();
        return causes::investigate(lab, result_.steps.empty() && !request_.reference ? nullptr : &twin, cancel_).proven;
    }

    std::string aboutInput(const causes::Explanation& cause) const
    {
        return fmt::format("For {}, {}.", describe(cause.tensor.tensor, model().at(cause.tensor)), cause.clause);
    }

    /// A model can be calibrated for any inputs, and its SNR rises although its answers get worse.
    void refuseWrongInputs(const std::vector<causes::Explanation>& proven)
    {
        const auto refuse = [&](const causes::Explanation& cause) {
            fail("{}: the inputs are at fault, not the model. {} {}", request_.folder, aboutInput(cause), cause.advice);
        };
        for (const causes::Explanation& cause : proven) {
            if (!cause.node && cause.symptom == Cause::Unknown) {
                refuse(cause);
            }
        }
        for (const Hypothesis& suspect : causes::inputHypotheses(currentLab())) {
            if (suspect.contradictsMetadata) {
                refuse(suspect.explanation);
            }
        }
    }

    /// Either this input or the calibration is wrong, and only true classes can tell. Fails if they blame the input.
    std::string weighAgainstRescaling(const causes::Explanation& input) const
    {
        const double rescaled = evidence_.accuracyOf(request_.scenario.model(), input.experiment->remedy).value_or(0);
        const double mended = evidence_.accuracyOf(now_.built.model, {}).value_or(0);
        require(rescaled < kTrustedAccuracy || mended >= rescaled - kLostAccuracy,
                "{}: the inputs are at fault, not the model. {} With them rescaled to that range, its accuracy is "
                "{:.0f}%; a repair reaches {:.0f}%.",
                request_.folder, aboutInput(input), 100 * rescaled, 100 * mended);
        if (result_.steps.empty()) {
            return fmt::format(" {} {}", aboutInput(input), input.advice);
        }
        return fmt::format(" {} This repair takes the inputs to be right and the calibration to be wrong. If the model "
                           "was trained on the calibrated range, do not use it: rescale the inputs instead.",
                           aboutInput(input));
    }

    std::optional<Attempt> attempt(const Mend& mend, const causes::Explanation& cause)
    {
        cancel_.throwIfRequested();
        std::optional<Plan> plan = mend.applyTo(now_.plan);
        if (!plan) {
            return std::nullopt;
        }
        Attempt tried{.plan = std::move(*plan)};
        tried.step = {cause.cause,
                      cause.node ? std::optional(NodeId{cause.tensor.subgraph, *cause.node}) : std::nullopt,
                      mend.description};
        try {
            tried.built = planner_.build(tried.plan);
            tried.snrDb = evidence_.harmOf(evidence_.trial, tried.built.model).snrDb;
            return tried;
        } catch (const Error&) {
            // LiteRT would refuse it.
            return std::nullopt;
        }
    }

    static void keepBetter(std::optional<Attempt>& best, std::optional<Attempt> other)
    {
        if (other && (!best || worthOf(other->snrDb) > worthOf(best->snrDb) + kAsGoodDb)) {
            best = std::move(other);
        }
    }

    /// Of the model as mended so far.
    Suspects suspects()
    {
        causes::Lab lab = currentLab();
        causes::Survey survey(lab.model());
        lab.run(planner_.twinOf(lab, now_.plan), std::bind_front(&causes::Survey::add, &survey));
        const causes::Original twin = original();
        Hypotheses all = causes::activationHypotheses(lab, survey);
        std::ranges::move(causes::weightHypotheses(lab, survey, &twin, cancel_), std::back_inserter(all));
        std::erase_if(all, [](const Hypothesis& each) { return each.isLastResort; });
        std::ranges::stable_sort(all, std::greater(), &Hypothesis::strength);
        return {lab.scenario().model, std::move(survey), std::move(all)};
    }

    /// Returns whether it has taken a step.
    bool improve()
    {
        const Suspects found = suspects();
        if (take(bestInIntegers(found.survey, found.all))) {
            return true;
        }
        return !request_.integerOnly && now_.snrDb < kGoodInIntegersDb && take(bestInFloat(found.all));
    }

    std::optional<Attempt> bestInIntegers(const causes::Survey& survey, const Hypotheses& suspects)
    {
        std::optional<Attempt> best;
        std::vector<Mend> together;
        for (size_t rank = 0; rank < suspects.size(); ++rank) {
            const std::vector<Mend> mends = mendsFor(planner_, survey, suspects[rank]);
            for (const Mend& mend : std::span(mends).first(rank < kMostSuspects ? mends.size() : 0)) {
                keepBetter(best, attempt(mend, suspects[rank].explanation));
            }
            if (!mends.empty()) {
                together.push_back(mends[(mends.size() - 1) / 2]);
            }
        }
        const causes::Explanation first = suspects.empty() ? causes::Explanation() : suspects[0].explanation;
        const bool isAboutRange = first.cause == Cause::Clipping || first.cause == Cause::CoarseScale;
        for (const Mend& mend : {recalibratingMisfits(), recalibratingAll()}) {
            keepBetter(best, attempt(mend, isAboutRange ? first : causes::Explanation()));
        }
        // Several causes hide each other, as the masks of all attention layers do.
        std::erase_if(together, [&](const Mend& mend) { return !mend.applyTo(now_.plan); });
        const auto applyAll = [&](Plan plan) {
            for (const Mend& mend : together) {
                plan = mend.applyTo(plan).value_or(plan);
            }
            return plan;
        };
        if (together.size() > 1) {
            keepBetter(best, attempt({listText(together, &Mend::description, "; "), applyAll}, first));
        }
        return best;
    }

    std::optional<Attempt> bestInFloat(Hypotheses suspects)
    {
        suspects.resize(std::min(suspects.size(), kMostSuspects));
        for (const causes::Explanation& proven : provenCauses()) {
            suspects.insert(suspects.begin(), {proven, proven.experiment.value_or(Experiment()).remedy});
        }
        std::optional<Attempt> best;
        causes::Explanation cause;
        const auto inFloat = [&](const std::set<NodeId>& nodes, const causes::Explanation& why) {
            return nodes.empty() ? std::nullopt : attempt(keepingInFloat(model(), nodes, why.cause), why);
        };
        std::set<NodeId> nodes;
        for (const Hypothesis& suspect : suspects) {
            std::optional<Attempt> tried = inFloat(suspect.remedy.inFloat, suspect.explanation);
            if (tried && (!best || worthOf(tried->snrDb) > worthOf(best->snrDb) + kAsGoodDb)) {
                best = std::move(tried);
                cause = suspect.explanation;
                nodes = suspect.remedy.inFloat;
            }
        }
        // Each node that the outputs do not miss goes back to integers.
        const double reached = best ? worthOf(best->snrDb) : 0;
        for (const NodeId id : reached >= worthOf(now_.snrDb) + kLaterGainDb ? nodes : std::set<NodeId>()) {
            std::set<NodeId> fewer = nodes;
            fewer.erase(id);
            if (std::optional<Attempt> tried = inFloat(fewer, cause);
                tried && worthOf(tried->snrDb) >= reached - kAsGoodDb) {
                best = std::move(tried);
                nodes = std::move(fewer);
            }
        }
        return best;
    }

    bool take(std::optional<Attempt> best)
    {
        const bool addsFloat = best && best->plan.inFloat != now_.plan.inFloat;
        const double needed = result_.steps.empty() || addsFloat ? kFirstGainDb : kLaterGainDb;
        if (!best || worthOf(best->snrDb) < worthOf(now_.snrDb) + needed) {
            return false;
        }
        RepairStep& step = best->step;
        step.beforeDb = result_.afterDb;
        step.afterDb = evidence_.harmOf(evidence_.heldOut, best->built.model).snrDb;
        if (worthOf(step.afterDb) < worthOf(step.beforeDb) + needed / 2) {
            return false;
        }
        const auto [before, after] = evidence_.millisecondsOf(now_.built.model, best->built.model);
        step.addedMilliseconds = after - before;
        result_.milliseconds = result_.steps.empty() ? before : result_.milliseconds;
        step.addedBytes = std::ssize(best->built.model->bytes) - std::ssize(now_.built.model->bytes);
        if (best->built.ranges > now_.built.ranges) {
            step.description += fmt::format(" ({})", countOf(best->built.ranges - now_.built.ranges, "new range"));
        }
        result_.afterDb = step.afterDb;
        result_.steps.push_back(step);
        now_ = std::move(*best);
        return true;
    }

    void noteChangedPorts()
    {
        const int subgraph = request_.scenario.scenario().invocations.back().subgraph;
        const Subgraph& graph = model().subgraphs[subgraph];
        for (const auto* ports : {&graph.inputs, &graph.outputs}) {
            for (const int tensor : *ports) {
                const TensorInfo& info = now_.built.model->at(TensorId{subgraph, tensor});
                if (!storeAlike(graph.tensors[tensor], info)) {
                    result_.notices.push_back(fmt::format(
                        "the {} {} now has the scale {} and the zero point {}, which the application must use",
                        ports == &graph.inputs ? "input" : "output", describe(tensor, info), info.quantization.scale(),
                        info.quantization.zeroPoint()));
                }
            }
        }
    }

    std::string verdictOn(const std::string& what, bool isBad) const
    {
        const std::string scope =
            fmt::format("On {} held out, against {}, {}", countOf(result_.heldOutCount, "input"),
                        request_.reference ? "the float model" : "its own weights in float", what);
        const std::string hints = fmt::format(
            "{}{}",
            request_.reference ? "" : " With the float model, what rounding took from the weights can come back.",
            request_.integerOnly ? " Allowing nodes in float may help." : "");
        if (result_.steps.empty()) {
            return fmt::format("{} has {}. {}{}", scope, formatSnr(result_.beforeDb),
                               isBad ? "That is bad, but no change that was tried helps."
                                     : "No fault was proven, so the model is left alone.",
                               isBad ? hints : "");
        }
        return fmt::format("{} goes from {} to {}.{}", scope, formatSnr(result_.beforeDb), formatSnr(result_.afterDb),
                           result_.afterDb < kUsableDb ? " That is still poor, so check the answers." + hints : "");
    }

    const RepairRequest& request_;
    const CancelFlag& cancel_;
    Repair result_;
    Evidence evidence_;
    Planner planner_;
    Attempt now_;
};

} // namespace
} // namespace repairing

Repair repair(const RepairRequest& request, const CancelFlag& cancel, const DataSetProgress& progress)
{
    const Scenario& scenario = request.scenario.scenario();
    require(causes::hasFloatTwin(scenario),
            "{}: only a model that runs on quantized activations can be repaired, if its weights fit the memory budget "
            "as floats",
            scenario.model->path);
    require(request.scenario.invocationCount() == 1, "{}: a repair takes one invocation for each file, not a sequence",
            scenario.model->path);
    return repairing::Repairer(request, cancel, progress).run();
}

} // namespace tensorstep
