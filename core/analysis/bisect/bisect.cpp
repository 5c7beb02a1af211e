// Runs of the whole model only nominate: as it is, with every tensor an output, and with a few, which leaves room for
// fused kernels. A node is blamed when a cut around it shows the same symptom, and the runner has got something right.

#include "core/analysis/bisect/bisect.h"

#include "core/analysis/bisect/narrowing.h"
#include "core/analysis/bisect/trials.h"
#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/model/node_list.h"

namespace tensorstep {
namespace {

class Bisector {
public:
    Bisector(const BisectRequest& request, const BisectProgress& progress, const CancelFlag& cancel)
        : trials_(request, progress, cancel), flow_(trials_.specimens().flow())
    {
        for (int node = 0; node < flow_.nodeCount(); ++node) {
            if (!unpacksForOthers(node)) {
                candidates_.push_back(node);
            }
        }
        require(!candidates_.empty(), "subgraph {} has no nodes", flow_.subgraph);
        if (request.scenario.invocationCount() > 1) {
            result_.notices.emplace_back("a runner keeps no state, so only the first invocation is checked");
        }
    }

    Bisection run()
    {
        investigate();
        result_.trials.assign(trials_.all().begin(), trials_.all().end());
        return std::move(result_);
    }

private:
    using Trial = RunnerTrials::Trial;
    using Outcome = Bisection::Outcome;

    void investigate()
    {
        const Trial& whole = trials_.whole(Exposure::None);
        if (hasDied(whole.symptom)) {
            pursue(whole, Exposure::None);
            return;
        }
        const Trial& shown = trials_.whole(Exposure::All);
        if (shown.judgement.deviation) {
            pursue(shown, Exposure::All);
            return;
        }
        eachNodeIsRight_ = !hasDied(shown.symptom) && shown.missingCount == 0;
        for (const Exposure exposure : {Exposure::Sparse, Exposure::OtherSparse}) {
            if (shown.judgement.rightCount <= whole.judgement.rightCount) {
                break;
            }
            if (const Trial& sparse = trials_.whole(exposure); sparse.judgement.deviation) {
                pursue(sparse, Exposure::None);
                if (result_.suspect) {
                    return;
                }
                result_.notices.push_back(fmt::format("on {}, {}, but no cut shows that", sparse.model, sparse.result));
            }
        }
        if (whole.judgement.deviation) {
            pursue(whole, Exposure::None);
            return;
        }
        if (eachNodeIsRight_ && !shown.judgement.drift) {
            pursueDrift();
        }
        if (!result_.suspect) {
            acquit(shown);
        }
    }

    /// A small fault can hide in the rounding of many nodes, and yet stand out from that of the few that cause it.
    void pursueDrift()
    {
        const auto drifts = [](const Trial& trial) { return trial.judgement.drift.has_value(); };
        const auto seen = std::find_if(trials_.all().rbegin(), trials_.all().rend(), drifts);
        if (seen == trials_.all().rend()) {
            return;
        }
        const std::optional<std::set<int>> nodes =
            narrowDown(candidatesUpTo(seen->judgement.drift), true, [&](const std::set<int>& chosen) {
                const Trial* trial = trials_.cut(chosen, Exposure::None);
                return trial != nullptr && (drifts(*trial) || trial->judgement.deviation);
            });
        if (!nodes) {
            return;
        }
        if (const Trial* smallest = trials_.cut(*nodes, Exposure::None); smallest->judgement.deviation) {
            blame(*nodes, Exposure::None, *smallest);
        } else {
            result_.notices.push_back(fmt::format("the runner's results change when tensors are not outputs: on {}, {}",
                                                  smallest->model, smallest->result));
        }
    }

    std::vector<int> candidatesUpTo(const std::optional<Judgement::Deviation>& last) const
    {
        return {candidates_.begin(), last ? std::ranges::upper_bound(candidates_, last->node) : candidates_.end()};
    }

    /// Narrows down what `seen` has shown, and reaches a verdict on it.
    void pursue(const Trial& seen, Exposure exposure)
    {
        if (!runnerWorks()) {
            conclude(Outcome::RunnerFails, seen,
                     fmt::format("The runner fails on every model that it is given, so no node is to blame. On {}, {}.",
                                 seen.model, seen.result));
            return;
        }
        const auto shows = [&](const std::set<int>& nodes) {
            const Trial* trial = trials_.cut(nodes, exposure);
            return trial != nullptr && isAlike(*trial, seen);
        };
        const std::optional<Judgement::Deviation>& deviation = seen.judgement.deviation;
        std::optional<std::set<int>> nodes = narrowDown(candidatesUpTo(deviation), deviation.has_value(), shows);
        if (!nodes) {
            conclude(Outcome::NotReproduced, seen,
                     fmt::format("No node can be blamed. On {}, {}, but no cut of it shows that. Either the runner is "
                                 "erratic, or the cause is outside the nodes: in the signatures, the metadata, another "
                                 "subgraph or the layout of the file.",
                                 seen.model, seen.result));
            return;
        }
        // What a cut takes along may be at fault. Alone it is an odd model, so it is tried only if it has a part.
        if (const std::set<int> support = supportOf(*nodes); !support.empty()) {
            const bool unpacks = std::ranges::any_of(support, std::bind_front(&Bisector::unpacksForOthers, this));
            const Trial* plain = unpacks ? trials_.cutUnpacked(*nodes, exposure) : nullptr;
            const bool hasPart = plain == nullptr || !isAlike(*plain, seen);
            if (hasPart && shows(support)) {
                nodes = narrowDown({support.begin(), support.end()}, false, shows).value();
            } else if (hasPart && unpacks) {
                nodes->insert(support.begin(), support.end());
            }
        }
        const Trial& smallest = deviation ? *trials_.cut(*nodes, exposure) : trials_.repeat(*nodes, exposure);
        if (isAlike(smallest, seen)) {
            blame(*nodes, exposure, smallest);
            return;
        }
        conclude(Outcome::NotReproduced, seen,
                 fmt::format("No node can be blamed. On {}, {}, but on the smallest cut that happened only once in two "
                             "runs. {}",
                             seen.model, seen.result,
                             seen.symptom == Symptom::Hang ? "It may just need more time." : "The runner is erratic."));
    }

    bool unpacksForOthers(int node) const
    {
        const int tensor = flow_.result(node);
        return flow_.isWeight(tensor) && !flow_.links.consumers(tensor).empty() &&
               std::ranges::count(flow_.graph.outputs, tensor) == 0;
    }

    static bool isAlike(const Trial& a, const Trial& b)
    {
        return a.symptom == b.symptom || (a.judgement.deviation && b.judgement.deviation);
    }

    bool runnerWorks()
    {
        const auto isGood = [](const Trial* trial) {
            return trial != nullptr && (trial->symptom == Symptom::None || trial->judgement.rightCount > 0);
        };
        // The last node is for a runner that knows only this model's operators.
        return std::ranges::any_of(trials_.all(), [&](const Trial& trial) { return isGood(&trial); }) ||
               isGood(trials_.cut({candidates_.front()}, Exposure::None)) || isGood(&trials_.control()) ||
               isGood(trials_.cut({candidates_.back()}, Exposure::None));
    }

    std::set<int> supportOf(const std::set<int>& nodes) const
    {
        std::set<int> support = trials_.specimens().withSupport(nodes);
        std::erase_if(support, [&](int node) { return nodes.contains(node); });
        return support;
    }

    std::string nameOf(int node) const { return describe(NodeId{flow_.subgraph, node}, flow_.code(node)); }

    std::string namesOf(const std::set<int>& nodes) const
    {
        constexpr size_t kMostNamed = 4;
        return nodes.size() > kMostNamed ? "nodes " + nodeListText(nodes)
                                         : listText(nodes, [this](int node) { return nameOf(node); });
    }

    void conclude(Outcome outcome, const Trial& evidence, std::string verdict)
    {
        result_.outcome = outcome;
        result_.verdict = std::move(verdict);
        result_.evidence = std::ranges::find(trials_.all(), &evidence, [](const Trial& each) { return &each; }) -
                           trials_.all().begin();
    }

    void blame(const std::set<int>& nodes, Exposure exposure, const Trial& smallest)
    {
        const Specimens& specimens = trials_.specimens();
        const std::optional<Judgement::Deviation>& deviation = smallest.judgement.deviation;
        // The others may be there only to give such a node an input or an output.
        const auto dependent = std::ranges::find_if(nodes, [&](int node) { return !specimens.cut({node}, exposure); });
        const int suspect = deviation && nodes.contains(deviation->node) ? deviation->node
                            : dependent != nodes.end()                   ? *dependent
                                                                         : *nodes.rbegin();
        std::set<int> others = nodes;
        others.erase(suspect);
        std::string verdict = fmt::format(
            "The suspect is {}: {}, {}.", nameOf(suspect),
            others.empty() ? "when it runs alone" : "when it runs with " + namesOf(others), smallest.result);
        if (deviation && !deviation->isShape) {
            verdict += " No known numerics explain that.";
        }
        if (dependent != nodes.end()) {
            verdict += fmt::format(" Node {} cannot be tried alone.", *dependent);
        } else if (!others.empty() && eachNodeIsRight_) {
            verdict += " Each node is right while the tensors between them are outputs, so the runtime may fuse them.";
        } else if (!others.empty()) {
            verdict += " It takes several nodes to show, so the cause may be in any of them.";
        }
        conclude(Outcome::Found, smallest, verdict + outputsRemark());
        result_.suspect = NodeId{flow_.subgraph, suspect};
        result_.nodes = nodes;
        result_.cut = {.subgraph = flow_.subgraph,
                       .nodes = specimens.withSupport(nodes),
                       .exposesTensors = exposure == Exposure::All};
        result_.scenario = specimens.scenario();
        if (const std::set<int> support = supportOf(nodes); !support.empty()) {
            result_.notices.push_back("for its weights or variables, the cut also has " + namesOf(support));
        }
        if (const std::optional<Fault>& fault = specimens.fault(); fault && nodes.contains(fault->node.node)) {
            result_.notices.push_back("TensorStep stops there too: " + fault->message);
        }
    }

    std::string outputsRemark() const
    {
        const std::optional<double> snrDb = trials_.all().front().judgement.snrDb;
        if (!snrDb) {
            return {};
        }
        return *snrDb == std::numeric_limits<double>::infinity()
                   ? " The model's outputs equal those of the reference kernels."
                   : fmt::format(" The model's outputs have an SNR of {} against the reference kernels.",
                                 formatSnr(*snrDb));
    }

    void acquit(const Trial& shown)
    {
        const bool isBlind = hasDied(shown.symptom);
        const Judgement& judgement = (isBlind ? trials_.all().front() : shown).judgement;
        std::set<Numerics> numerics = judgement.numerics;
        if (judgement.isHalf) {
            numerics.insert(Numerics::Fp16);
        }
        const auto nameOfNumerics = [](Numerics each) { return toString(each); };
        result_.evidence.reset();
        result_.outcome = judgement.unrunnable.empty() ? Outcome::Healthy : Outcome::Unchecked;
        result_.verdict =
            judgement.rightCount == 0
                ? "No suspect, but none of the runner's tensors could be checked."
                : fmt::format("No suspect: the runner is right in {}, to within rounding{}.{}",
                              countOf(judgement.rightCount, isBlind ? "output" : "checked tensor"),
                              numerics.empty() ? "" : " and the numerics " + listText(numerics, nameOfNumerics),
                              outputsRemark());
        if (isBlind) {
            result_.notices.push_back(
                "only the outputs were checked, which hides small faults: with every tensor an output, " +
                shown.result);
        }
        if (shown.missingCount > 0) {
            result_.notices.push_back(
                fmt::format("the runner left out {} that it was asked for, which hides small faults",
                            countOf(shown.missingCount, "tensor")));
        }
        if (!judgement.unrunnable.empty()) {
            result_.notices.push_back("not checked, because TensorStep cannot run it: " +
                                      namesOf(judgement.unrunnable));
        }
        if (const std::optional<Fault>& fault = trials_.specimens().fault()) {
            result_.notices.push_back("later nodes were not checked: " + fault->message);
        }
        if (!judgement.unpredictable.empty()) {
            result_.notices.push_back("not checked, because of random numbers or a NaN: " +
                                      namesOf(judgement.unpredictable));
        }
    }

    RunnerTrials trials_;
    const Dataflow& flow_;
    std::vector<int> candidates_;
    bool eachNodeIsRight_ = false;
    Bisection result_;
};

} // namespace

std::string toString(Symptom symptom)
{
    constexpr std::array kNames{"none", "wrong_values", "wrong_shape", "missing_output", "failure", "crash", "hang"};
    return kNames.at(static_cast<size_t>(symptom));
}

std::string toString(Bisection::Outcome outcome)
{
    constexpr std::array kNames{"healthy", "unchecked", "found", "runner_fails", "not_reproduced"};
    return kNames.at(static_cast<size_t>(outcome));
}

Bisection bisect(const BisectRequest& request, const CancelFlag& cancel, const BisectProgress& progress)
{
    return Bisector(request, progress, cancel).run();
}

} // namespace tensorstep
