#include "core/rewrite/cut.h"

#include "core/model/links.h"
#include "core/rewrite/requantize.h"

namespace tensorstep {
namespace {

bool isHandle(const TensorInfo& info)
{
    return info.type == DataType::Resource || info.type == DataType::Variant;
}

std::vector<int> inputsOfCut(const Model& model, int subgraph, const std::set<int>& nodes, const Links& links)
{
    const Subgraph& graph = model.subgraphs[subgraph];
    std::vector<int> inputs;
    const std::set<int> ports(graph.inputs.begin(), graph.inputs.end());
    std::set<int> known{-1};
    for (const int node : nodes) {
        for (const int tensor : graph.operators[node].inputs) {
            if (!known.insert(tensor).second) {
                continue;
            }
            const TensorInfo& info = graph.tensors[tensor];
            const int producer = links.producer(tensor);
            const bool isStored = info.isConstant() || (producer < 0 && info.shape.count() == 0);
            const bool isState = info.isVariable && isRecurrentLayer(model.codeOf({subgraph, node}).op);
            if (isState || ((isStored || info.isVariable) && !ports.contains(tensor))) {
                continue;
            }
            if (isHandle(info)) {
                fail("{} reads {}, a {}, which cannot be an input{}",
                     describe(NodeId{subgraph, node}, model.codeOf({subgraph, node})), describe(tensor, info),
                     info.type, producer >= 0 ? fmt::format("; cut node {} with it", producer) : "");
            }
            inputs.push_back(tensor);
        }
        known.insert(graph.operators[node].outputs.begin(), graph.operators[node].outputs.end());
    }
    return inputs;
}

std::vector<int> outputsOfCut(const Model& model, int subgraph, const std::set<int>& nodes, const Links& links)
{
    const Subgraph& graph = model.subgraphs[subgraph];
    const std::set<int> ports(graph.outputs.begin(), graph.outputs.end());
    std::vector<int> outputs;
    for (const int node : nodes) {
        const bool unpacks = unpacksWeights(model, {subgraph, node});
        std::ranges::copy_if(graph.operators[node].outputs, std::back_inserter(outputs), [&](int tensor) {
            if (tensor < 0 || isHandle(graph.tensors[tensor])) {
                return false;
            }
            const std::span<const int> readers = links.consumers(tensor);
            const auto inside = std::ranges::count_if(readers, [&](int reader) { return nodes.contains(reader); });
            return inside == 0 || ports.contains(tensor) || (inside < std::ssize(readers) && !unpacks);
        });
    }
    return outputs;
}

/// It first, and then all that it calls.
std::vector<int> subgraphsReachedFrom(const Model& model, int subgraph)
{
    std::vector<int> reached{subgraph};
    std::set<int> known{subgraph};
    for (size_t next = 0; next < reached.size(); ++next) {
        for (const Operator& op : model.subgraphs[reached[next]].operators) {
            for (const int called : calledSubgraphs(model, op)) {
                require(called != subgraph, "subgraph {} calls itself, so no part of it can stand alone", subgraph);
                if (known.insert(called).second) {
                    reached.push_back(called);
                }
            }
        }
    }
    return reached;
}

} // namespace

bool unpacksWeights(const Model& model, NodeId id)
{
    const Op code = model.codeOf(id).op;
    const std::vector<int>& inputs = model.at(id).inputs;
    if (code != Op::Dequantize || inputs.empty() || inputs[0] < 0) {
        return code == Op::Densify;
    }
    const auto densifies = [&](const Operator& op) {
        return model.operatorCodes[op.code].op == Op::Densify && op.outputs == inputs;
    };
    return model.at(TensorId{id.subgraph, inputs[0]}).isConstant() ||
           std::ranges::any_of(model.subgraphs[id.subgraph].operators, densifies);
}

Draft cutNodes(Draft draft, int subgraph, const std::set<int>& nodes, const std::function<Tensor(int)>& valueOf)
{
    const Model& model = draft.model();
    for (const int node : nodes) {
        require(model.contains(NodeId{subgraph, node}), "subgraph {} has no node {}", subgraph, node);
    }
    const Links links(model.subgraphs.at(subgraph));
    std::vector<int> inputs = inputsOfCut(model, subgraph, nodes, links);
    std::vector<int> outputs = outputsOfCut(model, subgraph, nodes, links);
    require(!outputs.empty(), "those nodes compute no tensor that could be an output");
    // An input may have stored values, which a run replaces.
    for (const int tensor : inputs) {
        draft.tensor({subgraph, tensor}).data = {};
    }
    draft.inputs(subgraph) = std::move(inputs);
    draft.outputs(subgraph) = std::move(outputs);
    draft.keepNodes(subgraph, {nodes.begin(), nodes.end()});

    std::vector<int> kept;
    const std::vector<bool> used = draft.usedTensors(subgraph);
    for (int tensor = 0; tensor < std::ssize(used); ++tensor) {
        if (!used[tensor]) {
            continue;
        }
        kept.push_back(tensor);
        TensorInfo& info = draft.tensor({subgraph, tensor});
        if (const Tensor value = valueOf && !info.isConstant() && !isHandle(info) ? valueOf(tensor) : Tensor()) {
            info.shape = value.shape();
            info.shapeSignature.clear();
        }
    }
    draft.keepSubgraphs(subgraphsReachedFrom(model, subgraph));
    draft.keepTensors(0, kept);
    return draft;
}

} // namespace tensorstep
