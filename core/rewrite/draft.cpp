#include "core/rewrite/draft.h"

#include "core/model/links.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

#include <numeric>

namespace tensorstep {
namespace {

std::vector<int> indicesUpTo(size_t count)
{
    std::vector<int> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

template <class T>
void keepListed(std::vector<T>& items, const std::vector<int>& kept)
{
    std::vector<T> result;
    result.reserve(kept.size());
    for (const int index : kept) {
        result.push_back(std::move(items.at(index)));
    }
    items = std::move(result);
}

std::map<int, int> newIndicesOf(const std::vector<int>& kept)
{
    std::map<int, int> indices;
    for (int index = 0; index < std::ssize(kept); ++index) {
        indices[kept[index]] = index;
    }
    return indices;
}

/// Visits each operand and port. `Graph` may be const.
template <class Graph, class Visit>
void forEachMention(Graph& graph, Visit visit)
{
    for (auto& op : graph.operators) {
        for (auto* operands : {&op.inputs, &op.outputs, &op.intermediates}) {
            std::ranges::for_each(*operands, visit);
        }
    }
    std::ranges::for_each(graph.inputs, visit);
    std::ranges::for_each(graph.outputs, visit);
}

/// The values that the pattern of a sparse constant stores.
Tensor packedLike(const TensorInfo& info, const Tensor& dense, int tensor)
{
    const std::vector<int64_t> positions = sparsePositions(*info.sparsity, dense.shape());
    Tensor packed = Tensor::zeros(dense.type(), {std::ssize(positions)});
    Tensor rest = dense.clone();
    for (int64_t i = 0; i < packed.count(); ++i) {
        setNumber(packed, i, numberAt(dense, positions[i]));
        setNumber(rest, positions[i], 0);
    }
    for (int64_t i = 0; i < rest.count(); ++i) {
        if (numberAt(rest, i) != 0) {
            fail("{} is sparse, and has no place for a value at element {}", describe(tensor, info), i);
        }
    }
    return packed;
}

} // namespace

Draft::Draft(ModelPtr source) : source_(std::move(source)), model_(*source_)
{
    model_.bytes = {};
    for (const Subgraph& subgraph : model_.subgraphs) {
        origins_.push_back({static_cast<int>(origins_.size()), indicesUpTo(subgraph.tensors.size()),
                            indicesUpTo(subgraph.operators.size())});
    }
}

Tensor Draft::stored(TensorId id) const
{
    const TensorInfo& info = model_.at(id);
    const auto held = held_.find(info.data.data());
    return held != held_.end() ? constantValue(info, std::make_shared<Tensor>(held->second))
                               : constantValue(model_, id);
}

void Draft::setStored(TensorId id, const Tensor& value)
{
    TensorInfo& info = tensor(id);
    const Tensor bytes = info.sparsity ? packedLike(info, value, id.tensor) : value;
    info.type = value.type();
    info.shape = value.shape();
    info.shapeSignature.clear();
    info.data = bytes.bytes();
    info.fileOffset = -1;
    info.missingData.clear();
    held_.emplace(info.data.data(), bytes);
}

void Draft::setOption(NodeId id, const std::string& name, Options::Value value)
{
    std::vector<Options::Field> fields = node(id).options.fields();
    std::erase_if(fields, [&](const Options::Field& field) { return field.name == name; });
    fields.push_back({name, std::move(value)});
    node(id).options = Options(std::move(fields));
}

TensorId Draft::addTensor(int subgraph, TensorInfo info)
{
    std::vector<TensorInfo>& tensors = model_.subgraphs.at(subgraph).tensors;
    tensors.push_back(std::move(info));
    origins_[subgraph].tensors.push_back(-1);
    return {subgraph, static_cast<int>(tensors.size()) - 1};
}

TensorId Draft::addConstant(int subgraph, TensorInfo info, const Tensor& value)
{
    const TensorId id = addTensor(subgraph, std::move(info));
    setStored(id, value);
    return id;
}

TensorId Draft::addCopyOf(TensorId id, std::string_view nameSuffix)
{
    TensorInfo info = tensor(id);
    info.name += nameSuffix;
    return addTensor(id.subgraph, std::move(info));
}

void Draft::insertNode(NodeId at, Op op, std::vector<int> inputs, std::vector<int> outputs, Options options)
{
    std::vector<OperatorCode>& codes = model_.operatorCodes;
    const auto code = static_cast<int>(std::ranges::find(codes, op, &OperatorCode::op) - codes.begin());
    if (code == std::ssize(codes)) {
        codes.push_back({.op = op});
    }
    std::vector<Operator>& operators = model_.subgraphs.at(at.subgraph).operators;
    operators.insert(
        operators.begin() + at.node,
        {.code = code, .inputs = std::move(inputs), .outputs = std::move(outputs), .options = std::move(options)});
    std::vector<int>& origins = origins_[at.subgraph].nodes;
    origins.insert(origins.begin() + at.node, -1);
}

void Draft::replaceTensors(int subgraph, const std::map<int, int>& replacements)
{
    const auto replace = [&](int& tensor) {
        if (const auto found = replacements.find(tensor); found != replacements.end()) {
            tensor = found->second;
        }
    };
    forEachMention(model_.subgraphs.at(subgraph), replace);
    for (TensorInfo& info : model_.subgraphs[subgraph].tensors) {
        if (std::optional<BlockQuantization>& blocks = info.quantization.blocks) {
            replace(blocks->scales);
            replace(blocks->zeroPoints);
        }
    }
    for (Signature& signature : model_.signatures) {
        for (auto* ports : {&signature.inputs, &signature.outputs}) {
            for (Signature::Port& port : *ports) {
                if (signature.subgraph == subgraph) {
                    replace(port.tensor);
                }
            }
        }
    }
}

void Draft::keepNodes(int subgraph, const std::vector<int>& nodes)
{
    keepListed(model_.subgraphs.at(subgraph).operators, nodes);
    keepListed(origins_[subgraph].nodes, nodes);
}

void Draft::keepTensors(int subgraph, const std::vector<int>& tensors)
{
    keepListed(model_.subgraphs.at(subgraph).tensors, tensors);
    keepListed(origins_[subgraph].tensors, tensors);
    replaceTensors(subgraph, newIndicesOf(tensors));
}

void Draft::keepSubgraphs(const std::vector<int>& subgraphs)
{
    const std::map<int, int> newIndices = newIndicesOf(subgraphs);
    std::vector<int> codes;
    for (const int subgraph : subgraphs) {
        for (Operator& op : model_.subgraphs.at(subgraph).operators) {
            std::vector<Options::Field> fields = op.options.fields();
            for (Options::Field& field : fields) {
                std::vector<int64_t> called;
                for (const int callee : calledSubgraphs(model_, {.options = {field}})) {
                    called.push_back(newIndices.at(callee));
                }
                if (!called.empty()) {
                    field.value = std::holds_alternative<int64_t>(field.value) ? called[0] : Options::Value(called);
                }
            }
            op.options = Options(std::move(fields));
            const auto code = static_cast<int>(std::ranges::find(codes, op.code) - codes.begin());
            if (code == std::ssize(codes)) {
                codes.push_back(op.code);
            }
            op.code = code;
        }
    }
    keepListed(model_.subgraphs, subgraphs);
    keepListed(origins_, subgraphs);
    keepListed(model_.operatorCodes, codes);
    model_.description.clear();
    model_.buffers = {Buffer()};
    model_.signatures.clear();
    model_.metadataEntries.clear();
    model_.metadata = nullptr;
    isExcerpt_ = true;
}

std::vector<bool> Draft::usedTensors(int subgraph) const
{
    const Subgraph& graph = model_.subgraphs.at(subgraph);
    std::vector<bool> used(graph.tensors.size());
    forEachMention(graph, [&](int tensor) {
        if (tensor < 0) {
            return;
        }
        const BlockQuantization blocks = graph.tensors[tensor].quantization.blocks.value_or(BlockQuantization());
        for (const int each : {tensor, blocks.scales, blocks.zeroPoints}) {
            if (each >= 0) {
                used[each] = true;
            }
        }
    });
    return used;
}

std::optional<NodeId> Draft::originOf(NodeId id) const
{
    const int node = origins_[id.subgraph].nodes[id.node];
    return node >= 0 ? std::optional(NodeId{originOfSubgraph(id.subgraph), node}) : std::nullopt;
}

std::optional<TensorId> Draft::originOf(TensorId id) const
{
    const int tensor = origins_[id.subgraph].tensors[id.tensor];
    return tensor >= 0 ? std::optional(TensorId{originOfSubgraph(id.subgraph), tensor}) : std::nullopt;
}

} // namespace tensorstep
