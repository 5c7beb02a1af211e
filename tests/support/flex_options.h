#pragma once

#include "core/flex/proto/attribute.h"
#include "tests/support/model_builder.h"

namespace tensorstep::test {

using AttributeValue = std::variant<int64_t, float, bool, std::string, DataType, std::vector<int64_t>, PartialShape>;
using Attributes = std::vector<std::pair<std::string, AttributeValue>>;

std::string serializedNodeDef(const std::string& op, const Attributes& attributes);
/// A Flex node's custom options.
std::vector<uint8_t> flexOptions(const std::string& op, const std::string& nodeDef);

void addFlexOp(ModelBuilder& model, const std::string& op, const std::vector<int>& inputs,
               const std::vector<int>& outputs, const Attributes& attributes);

/// Four Flex nodes, a builtin MUL of tensors 6 and 7 into 8, and a Flex node. Its inputs are 0 and 1, of 2×2×1.
ModelBuilder mixedFlexModel();

} // namespace tensorstep::test
