#include "core/analysis/bisect/trials.h"

#include "core/base/text.h"
#include "core/model/node_list.h"
#include "core/rewrite/writer.h"
#include "core/scenario/player.h"

namespace tensorstep {
namespace {

std::string titleOf(std::string model, Exposure exposure)
{
    constexpr std::array kEndings{"", ", showing every tensor", ", showing a few tensors", ", showing a few others"};
    return model.append(kEndings.at(static_cast<size_t>(exposure)));
}

std::string titleOf(const std::set<int>& nodes, Exposure exposure)
{
    return nodes.size() == 1 ? "node " + nodeListText(nodes) : titleOf("nodes " + nodeListText(nodes), exposure);
}

int originalNode(const Draft& draft, int node)
{
    return draft.originOf(NodeId{0, node}).value_or(NodeId{0, -1}).node;
}

Judgement inOriginalNumbers(Judgement judgement, const Draft& draft)
{
    for (std::set<int>* nodes : {&judgement.unrunnable, &judgement.unpredictable}) {
        for (const int node : std::exchange(*nodes, {})) {
            nodes->insert(originalNode(draft, node));
        }
    }
    for (std::optional<Judgement::Deviation>* deviation : {&judgement.deviation, &judgement.drift}) {
        if (*deviation) {
            (*deviation)->node = originalNode(draft, (*deviation)->node);
        }
    }
    return judgement;
}

std::string nameInOriginal(const Draft& draft, int tensor)
{
    const TensorId id{0, tensor};
    return fmt::format("tensor {}", draft.originOf(id).value_or(id).tensor);
}

} // namespace

RunnerTrials::RunnerTrials(const BisectRequest& request, const BisectProgress& progress, const CancelFlag& cancel)
    : request_(request),
      progress_(progress),
      cancel_(cancel),
      runner_(request.command),
      specimens_(request.scenario, cancel)
{}

RunnerTrials::Attempt RunnerTrials::attempt(Specimen specimen, std::chrono::duration<double> limit)
{
    const auto write = [&](const ByteSink& sink) {
        specimen.isUnchanged ? copyInPieces(specimen.draft.source()->bytes, sink) : writeDraft(specimen.draft, sink);
    };
    RunnerAnswer answer = runner_.run(write, specimen.inputs, limit, cancel_);
    return {std::move(specimen), limit, std::move(answer)};
}

LoadedScenario RunnerTrials::scenarioOf(const Attempt& attempt) const
{
    Scenario scenario{attempt.answer.model, request_.scenario.scenario().engine};
    scenario.engine.numerics = Numerics::Reference;
    scenario.engine.nodeNumerics.clear();
    for (const auto& [tensor, value] : attempt.specimen.inputs) {
        scenario.invocations[0].inputs[tensor] = InputSource::of(value);
    }
    return {std::move(scenario), request_.scenario.engine(), {}, cancel_};
}

RunnerTrials::Trial RunnerTrials::assess(std::string model, const Attempt& attempt, Scope scope) const
{
    const RunnerAnswer& answer = attempt.answer;
    const Draft& draft = attempt.specimen.draft;
    Trial trial{
        {.model = std::move(model), .seconds = answer.command.duration.count(), .output = answer.command.output}};
    const auto ending = [&](Symptom symptom, std::string result) {
        trial.symptom = symptom;
        trial.result = std::move(result);
        return std::move(trial);
    };
    if (!answer.command.ending) {
        return ending(Symptom::Hang, fmt::format("the runner did not end within {:.3g} s", attempt.limit.count()));
    }
    if (const ChildEnding& end = *answer.command.ending; end.exitStatus != 0) {
        return ending(end.exitStatus ? Symptom::Failure : Symptom::Crash, "the runner " + end.text);
    }
    if (!answer.problem.empty()) {
        return ending(Symptom::MissingOutput, "the runner wrote no outputs that can be read: " + answer.problem);
    }
    const Subgraph& graph = draft.model().subgraphs[0];
    const Links links(graph);
    TensorValues computed;
    for (const int tensor : graph.outputs) {
        if (links.producer(tensor) < 0) {
            continue;
        }
        if (answer.outputs.contains(tensor)) {
            computed[tensor] = answer.outputs.at(tensor);
        } else if (scope != Scope::WholeExposed || answer.outputs.empty()) {
            return ending(Symptom::MissingOutput,
                          fmt::format("the runner wrote no array t{} for {}", tensor, nameInOriginal(draft, tensor)));
        } else {
            ++trial.missingCount;
        }
    }
    // A cut has other inputs and indices than the run that was cleared.
    const RunnerHabits habits = scope == Scope::Part ? RunnerHabits{habits_.computesInHalf} : habits_;
    trial.judgement = inOriginalNumbers(judgeAnswer(scenarioOf(attempt), computed, habits, cancel_), draft);
    if (const std::optional<Judgement::Deviation>& deviation = trial.judgement.deviation) {
        return ending(deviation->isShape ? Symptom::WrongShape : Symptom::WrongValues,
                      nameInOriginal(draft, deviation->tensor) + " " + deviation->text);
    }
    if (const std::optional<Judgement::Deviation>& drift = trial.judgement.drift) {
        return ending(Symptom::None,
                      nameInOriginal(draft, drift->tensor) + " " + drift->text + ", as rounding may cause");
    }
    return ending(Symptom::None, trial.judgement.rightCount > 0 ? "right" : "the runner ended well");
}

RunnerTrials::Trial& RunnerTrials::record(Trial trial)
{
    if (progress_) {
        progress_(trial);
    }
    return trials_.emplace_back(std::move(trial));
}

const RunnerTrials::Trial& RunnerTrials::whole(Exposure exposure)
{
    Attempt made = attempt(specimens_.whole(exposure), request_.timeout);
    const Scope scope = exposure == Exposure::None ? Scope::Whole : Scope::WholeExposed;
    const Trial& trial = record(assess(titleOf("the whole model", exposure), made, scope));
    if (exposure == Exposure::None) {
        first_ = std::move(made);
    } else if (exposure == Exposure::All && !hasDied(trial.symptom)) {
        learnFrom(trial, made);
    }
    return trial;
}

void RunnerTrials::learnFrom(const Trial& trial, const Attempt& attempt)
{
    habits_.computesInHalf = trial.judgement.isHalf;
    TensorValues supplied;
    for (const auto& [tensor, value] : attempt.answer.outputs) {
        const int origin = attempt.specimen.draft.originOf(TensorId{0, tensor})->tensor;
        if (trial.judgement.unrunnable.contains(specimens_.flow().links.producer(origin))) {
            supplied[origin] = value;
        }
    }
    if (!supplied.empty()) {
        specimens_.supply(supplied);
    }
    if (trial.symptom == Symptom::None) {
        habits_.cleared = attempt.answer.outputs;
        trials_.front() = assess(trials_.front().model, first_.value(), Scope::Whole);
    }
}

bool RunnerTrials::failsForBeingCut(const Attempt& attempt) const
{
    Player player(scenarioOf(attempt));
    const std::optional<Fault> fault = player.play({}, cancel_);
    const std::optional<Fault>& inWhole = specimens_.fault();
    return fault && !fault->isNull &&
           (!inWhole || inWhole->node.node != originalNode(attempt.specimen.draft, player.execution().frames[0].next));
}

const RunnerTrials::Trial* RunnerTrials::cut(const std::set<int>& nodes, Exposure exposure)
{
    const auto [known, isNew] =
        cuts_.try_emplace({specimens_.withSupport(nodes), nodes.size() > 1 ? exposure : Exposure::None}, nullptr);
    if (std::optional<Specimen> specimen = isNew ? specimens_.cut(nodes, exposure) : std::nullopt) {
        const Attempt made = attempt(std::move(*specimen), request_.timeout);
        const Trial& trial = record(assess(titleOf(nodes, exposure), made, Scope::Part));
        known->second = hasDied(trial.symptom) && failsForBeingCut(made) ? nullptr : &trial;
    }
    return known->second;
}

const RunnerTrials::Trial* RunnerTrials::cutUnpacked(const std::set<int>& nodes, Exposure exposure)
{
    std::optional<Specimen> specimen = specimens_.cutUnpacked(nodes, exposure);
    return specimen ? &record(assess(titleOf(nodes, exposure) + " with unpacked weights",
                                     attempt(std::move(*specimen), request_.timeout), Scope::Part))
                    : nullptr;
}

const RunnerTrials::Trial& RunnerTrials::repeat(const std::set<int>& nodes, Exposure exposure)
{
    constexpr double kPatience = 4;
    std::chrono::duration<double> limit = request_.timeout;
    for (const Trial& trial : trials_) {
        limit = std::max(limit, std::chrono::duration<double>(hasDied(trial.symptom) ? 0 : kPatience * trial.seconds));
    }
    return record(assess(titleOf(nodes, exposure) + " again", attempt(specimens_.cut(nodes, exposure).value(), limit),
                         Scope::Part));
}

const RunnerTrials::Trial& RunnerTrials::control()
{
    Specimen specimen = specimens_.control();
    std::string title = "a new model of one " + specimen.draft.model().codeOf({}).name();
    return record(assess(std::move(title), attempt(std::move(specimen), request_.timeout), Scope::Part));
}

} // namespace tensorstep
