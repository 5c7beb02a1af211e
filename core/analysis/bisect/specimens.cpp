#include "core/analysis/bisect/specimens.h"

#include "core/io/npy.h"
#include "core/model/node_list.h"
#include "core/rewrite/change.h"
#include "core/rewrite/cut.h"
#include "core/scenario/changes.h"
#include "core/scenario/player.h"

namespace tensorstep {
namespace {

/// Whether an .npz file holds it as the runtime does.
bool isExchangeable(const TensorInfo& info)
{
    return hasNumpyForm(info.type) && numpyTypeOf(info.type) == info.type;
}

std::vector<int> tensorsToExpose(const Model& model, Exposure exposure)
{
    constexpr int kPeriod = 6;
    const Dataflow flow(model, 0);
    std::vector<int> tensors;
    int position = exposure == Exposure::OtherSparse ? kPeriod / 2 : 0;
    for (int node = 0; exposure != Exposure::None && node < flow.nodeCount(); ++node) {
        if (flow.isWeight(flow.result(node))) {
            continue;
        }
        // Nothing fuses a custom operator, and its results may be needed to judge what follows.
        if (++position % kPeriod == 0 || exposure == Exposure::All || flow.code(node).op == Op::Custom) {
            std::ranges::copy_if(flow.op(node).outputs, std::back_inserter(tensors),
                                 [&](int tensor) { return tensor >= 0 && isExchangeable(flow.info(tensor)); });
        }
    }
    return tensors;
}

} // namespace

Specimens::Specimens(LoadedScenario scenario, const CancelFlag& cancel)
    : scenario_(std::move(scenario)), cancel_(cancel), flow_(*scenario_.model(), scenario_.at(0).subgraph)
{
    run();
    for (const int tensor : flow_.graph.inputs) {
        require(valueOf(tensor) && hasNumpyForm(flow_.info(tensor).type), "{} holds a {}, which no runner can be given",
                describe(tensor, flow_.info(tensor)), flow_.info(tensor).type);
    }
}

void Specimens::run()
{
    Player player(scenario_);
    const auto keep = [&](const std::vector<int>& tensors) {
        for (const int tensor : tensors) {
            if (const Tensor value = tensor < 0 ? Tensor() : player.interpreter().value({flow_.subgraph, tensor})) {
                values_[tensor] = storedForm(flow_.info(tensor), value);
            }
        }
    };
    player.begin({});
    keep(flow_.graph.inputs);
    fault_ = player.finish(
        [&](NodeId id) { keep(id.subgraph == flow_.subgraph ? flow_.op(id.node).outputs : std::vector<int>()); },
        cancel_);
    if (fault_) {
        fault_->node = {flow_.subgraph, player.execution().frames[0].next};
    }
}

void Specimens::supply(const TensorValues& results)
{
    Scenario scenario = scenario_.scenario();
    for (const auto& [tensor, value] : results) {
        scenario.edits.push_back({{flow_.subgraph, tensor}, value});
    }
    scenario_ = scenario_.with(std::move(scenario));
    run();
}

Specimen Specimens::finished(Draft draft, Exposure exposure) const
{
    if (std::vector<int> tensors = tensorsToExpose(draft.model(), exposure); !tensors.empty()) {
        applyChange(draft, change::Outputs{0, std::move(tensors)});
    }
    TensorValues inputs;
    for (const int tensor : draft.inputs(0)) {
        inputs[tensor] = valueOf(draft.originOf(TensorId{0, tensor})->tensor);
    }
    return {std::move(draft), std::move(inputs)};
}

Specimen Specimens::whole(Exposure exposure) const
{
    Draft draft = withEditedConstants(scenario_);
    // A runner runs the first subgraph.
    if (flow_.subgraph != 0) {
        const std::set<int> nodes = parseNodeList(flow_.model, flow_.subgraph, "all");
        return finished(cutNodes(std::move(draft), flow_.subgraph, nodes, std::bind_front(&Specimens::valueOf, this)),
                        exposure);
    }
    // A runner need not resize inputs, and may know the size of an output only from the file.
    const auto isStale = [&](int tensor) {
        return valueOf(tensor) && valueOf(tensor).shape() != flow_.info(tensor).shape;
    };
    for (const auto& [tensor, value] : values_) {
        if (isStale(tensor)) {
            draft.tensor({0, tensor}).shape = value.shape();
            draft.tensor({0, tensor}).shapeSignature.clear();
        }
    }
    Specimen specimen = finished(std::move(draft), exposure);
    specimen.isUnchanged = exposure == Exposure::None && scenario_.scenario().edits.empty() &&
                           std::ranges::none_of(flow_.graph.inputs, isStale) &&
                           std::ranges::none_of(flow_.graph.outputs, isStale);
    return specimen;
}

std::set<int> Specimens::withSupport(std::set<int> nodes) const
{
    bool usesResources = false;
    for (std::vector<int> open(nodes.begin(), nodes.end()); !open.empty();) {
        const int node = open.back();
        open.pop_back();
        for (const int tensor : flow_.op(node).inputs) {
            const int producer = tensor < 0 ? -1 : flow_.links.producer(tensor);
            if (producer >= 0 && (flow_.isWeight(tensor) || !isExchangeable(flow_.info(tensor))) &&
                nodes.insert(producer).second) {
                open.push_back(producer);
            }
            usesResources = usesResources || (tensor >= 0 && flow_.info(tensor).type == DataType::Resource);
        }
    }
    for (int node = 0; usesResources && node < flow_.nodeCount(); ++node) {
        if (flow_.code(node).op == Op::CallOnce) {
            nodes.insert(node);
        }
    }
    return nodes;
}

std::optional<Specimen> Specimens::cut(const std::set<int>& nodes, Exposure exposure) const
{
    return cutOf(withEditedConstants(scenario_), withSupport(nodes), exposure);
}

std::optional<Specimen> Specimens::cutUnpacked(const std::set<int>& nodes, Exposure exposure) const
{
    Draft draft = withEditedConstants(scenario_);
    std::set<int> kept = withSupport(nodes);
    std::erase_if(kept, [&](int node) {
        const int tensor = flow_.result(node);
        const bool goes = !nodes.contains(node) && flow_.isWeight(tensor) && valueOf(tensor);
        if (goes) {
            draft.setStored({flow_.subgraph, tensor}, valueOf(tensor));
        }
        return goes;
    });
    return cutOf(std::move(draft), kept, exposure);
}

std::optional<Specimen> Specimens::cutOf(Draft draft, const std::set<int>& nodes, Exposure exposure) const
{
    try {
        Specimen specimen = finished(
            cutNodes(std::move(draft), flow_.subgraph, nodes, std::bind_front(&Specimens::valueOf, this)), exposure);
        const Subgraph& graph = specimen.draft.model().subgraphs[0];
        if (std::ranges::all_of(specimen.inputs, [](const auto& input) { return static_cast<bool>(input.second); }) &&
            std::ranges::all_of(graph.outputs, [&](int tensor) { return isExchangeable(graph.tensors[tensor]); })) {
            return specimen;
        }
        return std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

Specimen Specimens::control() const
{
    constexpr std::array kSimple{Op::Neg, Op::Abs, Op::Floor, Op::Square, Op::Relu};
    const auto* op = std::find_if(kSimple.begin(), kSimple.end() - 1, [&](Op each) {
        return std::ranges::count(flow_.model.operatorCodes, each, &OperatorCode::op) == 0;
    });
    const Tensor value = Tensor::of<float>({1, 2, 2, 2}, {-3.5, 2.5, -1.5, 0.5, 1.25, -2.25, 3.25, -4.25});
    Draft draft(scenario_.model());
    const int input = draft.addTensor(0, {.name = "input", .type = value.type(), .shape = value.shape()}).tensor;
    draft.insertNode({0, 0}, *op, {input}, {draft.addCopyOf({0, input}, "_result").tensor});
    draft = cutNodes(std::move(draft), 0, {0});
    TensorValues inputs{{draft.inputs(0)[0], value}};
    return {std::move(draft), std::move(inputs)};
}

} // namespace tensorstep
