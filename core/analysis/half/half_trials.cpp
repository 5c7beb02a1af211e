#include "core/analysis/half/half_trials.h"

#include "core/analysis/statistics/difference.h"
#include "core/model/links.h"

#include <cmath>

namespace tensorstep {
namespace {

constexpr double kRuined = -std::numeric_limits<double>::infinity();
/// A probability that moves less than this has not changed, however small it is.
constexpr double kProbabilitySlack = 1e-3;

LoadedScenario inHalfPrecision(const LoadedScenario& loaded)
{
    Scenario scenario = loaded.scenario();
    scenario.engine.numerics = Numerics::Fp16;
    scenario.engine.nodeNumerics.clear();
    return loaded.with(std::move(scenario));
}

bool holdsReals(const TensorInfo& info)
{
    return isFloat(info.type) || standsForRealValues(info, DataType::Float32);
}

/// A near tie reorders what these write, which is no harm.
bool ranks(const OperatorCode& code)
{
    return code.op == Op::TopkV2 || code.op == Op::NonMaxSuppressionV4 || code.op == Op::NonMaxSuppressionV5 ||
           code.customName == "TFLite_Detection_PostProcess";
}

bool isProbability(const Model& model, TensorId id)
{
    const Links links(model.subgraphs[id.subgraph]);
    const int node = links.producer(id.tensor);
    const Op op = node >= 0 ? model.codeOf({id.subgraph, node}).op : Op::Custom;
    return op == Op::Softmax || op == Op::Logistic;
}

} // namespace

HalfTrials::HalfTrials(const LoadedScenario& scenario, const CancelFlag& cancel)
    : player_(inHalfPrecision(scenario)), cancel_(&cancel)
{
    findOutputs();
    std::set<NodeId> seen;
    int64_t longest = 0;
    hasTruth_ = play([](NodeId) { return Numerics::Real; },
                     [&](NodeId id) {
                         if (seen.insert(id).second) {
                             order_.push_back(id);
                         }
                         longest = std::max(longest, player_.execution().step);
                         collect(id, truth_);
                     });
    constexpr int64_t kSpareSteps = 1000;
    mostSteps_ = 4 * longest + kSpareSteps;
}

/// Indices, ranks and flags have no SNR, so the real values that they were chosen by stand in for them.
void HalfTrials::findOutputs()
{
    const Model& model = player_.model();
    std::set<int> invoked;
    for (const Invocation& invocation : player_.loaded().scenario().invocations) {
        invoked.insert(invocation.subgraph);
    }
    for (const int subgraph : invoked) {
        const Subgraph& graph = model.subgraphs[subgraph];
        std::set<int> wanted(graph.outputs.begin(), graph.outputs.end());
        for (const auto& [key, tensor] : player_.loaded().fedOutputs(subgraph)) {
            // State shows in the other outputs, if there are any.
            if (wanted.size() > 1 || invoked.size() > 1) {
                wanted.erase(tensor);
            }
        }
        for (int node = static_cast<int>(graph.operators.size()) - 1; node >= 0; --node) {
            const Operator& op = graph.operators[node];
            for (const int tensor : op.outputs) {
                if (tensor < 0 || wanted.erase(tensor) == 0) {
                    continue;
                }
                if (holdsReals(graph.tensors[tensor]) && !ranks(model.codeOf({subgraph, node}))) {
                    outputs_.push_back({subgraph, tensor});
                } else {
                    wanted.insert(op.inputs.begin(), op.inputs.end());
                }
            }
        }
    }
}

void HalfTrials::collect(NodeId id, Values& values)
{
    for (const int tensor : player_.model().at(id).outputs) {
        const auto output = std::ranges::find(outputs_, TensorId{id.subgraph, tensor});
        if (output != outputs_.end()) {
            values.emplace_back(output - outputs_.begin(), player_.interpreter().value(*output));
        }
    }
}

/// Unlike `Player::play`, it leaves no origins with the scenario, whose numerics these are not.
bool HalfTrials::play(const Choice& numericsOf, const std::function<void(NodeId)>& afterNode)
{
    ++runs_;
    Interpreter& interpreter = player_.interpreter();
    for (int subgraph = 0; subgraph < interpreter.subgraphCount(); ++subgraph) {
        for (int node = 0; node < std::ssize(interpreter.graph(subgraph).nodes); ++node) {
            interpreter.setNumerics({subgraph, node}, numericsOf({subgraph, node}));
        }
    }
    const auto watch = [&](NodeId id) {
        require(player_.execution().step <= mostSteps_, "the run does not end");
        afterNode(id);
    };
    try {
        for (player_.begin({}); !player_.finish(watch, *cancel_); player_.begin(player_.next())) {
            if (!player_.hasNext()) {
                return true;
            }
        }
    } catch (const Error&) {
        // It does not end, or an output no longer fits the input that it feeds.
        return false;
    }
    return false;
}

std::vector<double> HalfTrials::measure(const Choice& numericsOf, const std::function<void(NodeId)>& afterNode)
{
    const Model& model = player_.model();
    std::vector<Difference> differences(outputs_.size());
    std::vector<double> decibels(outputs_.size());
    size_t next = 0;
    bool aligned = true;
    const bool finished = play(numericsOf, [&](NodeId id) {
        Values values;
        collect(id, values);
        for (const auto& [index, value] : values) {
            aligned = aligned && next < truth_.size() && truth_[next].first == index &&
                      truth_[next].second.count() == value.count();
            if (aligned) {
                differences[index].add(realNumbersOf(model, outputs_[index], truth_[next++].second),
                                       realNumbersOf(model, outputs_[index], value), *cancel_);
            }
        }
        if (afterNode) {
            afterNode(id);
        }
    });
    for (size_t i = 0; i < outputs_.size(); ++i) {
        const bool isSlight = differences[i].maxAbs() < kProbabilitySlack && isProbability(model, outputs_[i]);
        decibels[i] = !finished || !aligned ? kRuined
                      : isSlight            ? std::max(differences[i].snrDb(), -20 * std::log10(kProbabilitySlack))
                                            : differences[i].snrDb();
    }
    return decibels;
}

} // namespace tensorstep
