#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <map>

namespace tensorstep {

/// A model that can be changed, for "core/rewrite/writer.h" to write. Copies are independent, and share their weights.
/// Nothing here checks that the graph still makes sense. Adding a tensor or a node invalidates references to others.
///
///     const TensorId scaled = draft.addCopyOf(id, "/scaled");
///     const TensorId factor = draft.addConstant(id.subgraph, {.name = "factor"}, Tensor::scalar(2.0F));
///     draft.node(reader).inputs[0] = scaled.tensor;
///     draft.insertNode(reader, Op::Mul, {id.tensor, factor.tensor}, {scaled.tensor});
class Draft {
public:
    explicit Draft(ModelPtr source);

    const ModelPtr& source() const { return source_; }
    /// As it stands. It has no `bytes`, and views of its constants last only as long as the draft.
    const Model& model() const { return model_; }

    /// Its `data` is for `setStored` to change.
    TensorInfo& tensor(TensorId id) { return model_.subgraphs.at(id.subgraph).tensors.at(id.tensor); }
    Operator& node(NodeId id) { return model_.subgraphs.at(id.subgraph).operators.at(id.node); }
    std::vector<int>& inputs(int subgraph) { return model_.subgraphs.at(subgraph).inputs; }
    std::vector<int>& outputs(int subgraph) { return model_.subgraphs.at(subgraph).outputs; }
    std::string& subgraphName(int subgraph) { return model_.subgraphs.at(subgraph).name; }
    std::vector<Signature>& signatures() { return model_.signatures; }

    /// A constant's stored numbers, dense.
    Tensor stored(TensorId id) const;
    /// Makes it a constant with the value's type and shape. A sparse one keeps its pattern, or this fails.
    void setStored(TensorId id, const Tensor& value);
    void setOption(NodeId id, const std::string& name, Options::Value value);

    /// At the end, so that no index changes.
    TensorId addTensor(int subgraph, TensorInfo info);
    TensorId addConstant(int subgraph, TensorInfo info, const Tensor& value);
    TensorId addCopyOf(TensorId id, std::string_view nameSuffix);
    /// It gets the index `at`, and the nodes from there on move up by one. The writer chooses its version.
    void insertNode(NodeId at, Op op, std::vector<int> inputs, std::vector<int> outputs, Options options = {});
    /// Wherever a node or a port names one of the keys.
    void replaceTensors(int subgraph, const std::map<int, int>& replacements);

    /// Each keeps those listed, in that order, and renumbers what refers to them. Nothing may refer to the others.
    void keepNodes(int subgraph, const std::vector<int>& nodes);
    void keepTensors(int subgraph, const std::vector<int>& tensors);
    /// This one also drops all that is about the model as a whole: signatures, metadata, appended files, description.
    void keepSubgraphs(const std::vector<int>& subgraphs);
    bool isExcerpt() const { return isExcerpt_; }

    /// By tensor, whether a node, a port or the quantization of such a tensor names it.
    std::vector<bool> usedTensors(int subgraph) const;

    /// What it is in the source; nothing for what was added.
    std::optional<NodeId> originOf(NodeId id) const;
    std::optional<TensorId> originOf(TensorId id) const;
    int originOfSubgraph(int subgraph) const { return origins_[subgraph].subgraph; }

private:
    struct Origins {
        int subgraph = 0;
        std::vector<int> tensors;
        std::vector<int> nodes;
    };

    ModelPtr source_;
    Model model_;
    std::vector<Origins> origins_;
    /// The values that were set, by the address of their bytes.
    std::map<const uint8_t*, Tensor> held_;
    bool isExcerpt_ = false;
};

} // namespace tensorstep
