#include "core/foreign/message.h"

#include "core/runtime/node.h"

namespace tensorstep::foreign {

std::vector<Operand> inputsOf(const Node& node)
{
    std::vector<Operand> inputs(node.inputCount());
    for (int position = 0; position < node.inputCount(); ++position) {
        if (node.hasInput(position)) {
            inputs[position].value = node.input(position);
        }
        if (node.isConstant(position)) {
            inputs[position].constant = TensorId{node.id().subgraph, node.inputIndices()[position]};
        }
    }
    return inputs;
}

void Message::append(const void* data, size_t size)
{
    fields_.append(asText({static_cast<const uint8_t*>(data), size}));
}

ByteSpan Message::takeBytes(uint64_t count)
{
    require(count <= fields_.size() - bytesTaken_, "a message between processes is cut short");
    bytesTaken_ += count;
    return asBytes(fields_).subspan(bytesTaken_ - count, count);
}

Tensor Message::takeTensor()
{
    require(operandsTaken_ < operands_.size(), "a message between processes lacks a tensor");
    return std::move(operands_[operandsTaken_++].value);
}

} // namespace tensorstep::foreign
