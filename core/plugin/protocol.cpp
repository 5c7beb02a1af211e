#include "core/plugin/protocol.h"

namespace tensorstep::plugin {
namespace {

void putQuantization(foreign::Message& message, const Quantization& quantization)
{
    message.put(quantization.scales);
    message.put(quantization.zeroPoints);
    message.put(quantization.axis);
    message.put(quantization.blocks.has_value());
    if (const std::optional<BlockQuantization>& blocks = quantization.blocks) {
        message.put(blocks->scales);
        message.put(blocks->zeroPoints);
        message.put(blocks->blockSize);
        message.put(blocks->axes);
    }
}

Quantization takeQuantization(foreign::Message& message)
{
    Quantization quantization{message.take<std::vector<float>>(), message.take<std::vector<int64_t>>(),
                              message.take<int>()};
    if (message.take<bool>()) {
        quantization.blocks = {message.take<int>(), message.take<int>(), message.take<int>(),
                               message.take<std::vector<int>>()};
    }
    return quantization;
}

} // namespace

void putSubgraph(foreign::Message& message, const Model& model, int subgraph)
{
    message.put(model.subgraphs[subgraph].tensors.size());
    for (const TensorInfo& info : model.subgraphs[subgraph].tensors) {
        message.put(info.name);
        message.put(info.type);
        message.put(info.shape);
        message.put(info.shapeSignature);
        putQuantization(message, info.quantization);
        message.put(info.isVariable);
        message.put(info.isConstant());
    }
    message.put(model.metadataEntries.size());
    for (const MetadataEntry& entry : model.metadataEntries) {
        message.put(entry.name);
        message.put(model.buffers[entry.buffer].data);
    }
}

SubgraphDescription takeSubgraph(foreign::Message& message)
{
    SubgraphDescription description;
    description.tensors.resize(message.take<size_t>());
    for (auto& [info, isConstant] : description.tensors) {
        info.name = message.take<std::string>();
        info.type = message.take<DataType>();
        info.shape = message.take<Shape>();
        info.shapeSignature = message.take<Shape>();
        info.quantization = takeQuantization(message);
        info.isVariable = message.take<bool>();
        isConstant = message.take<bool>();
    }
    description.metadata.resize(message.take<size_t>());
    for (auto& [name, bytes] : description.metadata) {
        name = message.take<std::string>();
        bytes = message.take<std::string>();
    }
    return description;
}

} // namespace tensorstep::plugin
