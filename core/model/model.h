#pragma once

#include "core/base/path.h"
#include "core/model/op.h"
#include "core/model/options.h"
#include "core/model/tensor_info.h"

#include <compare>
#include <memory>
#include <string>
#include <vector>

namespace tensorstep {

struct ModelMetadata;

struct NodeId {
    int subgraph = 0;
    int node = 0;
    auto operator<=>(const NodeId&) const = default;
};

struct TensorId {
    int subgraph = 0;
    int tensor = 0;
    auto operator<=>(const TensorId&) const = default;
};

struct OperatorCode {
    Op op = Op::Custom;
    /// Untrusted bytes.
    std::string customName;
    int version = 1;

    bool isFlex() const { return op == Op::Custom && customName.starts_with("Flex"); }
    /// The builtin or custom name, printable.
    std::string name() const;
};

struct Operator {
    /// An index into Model::operatorCodes.
    int code = 0;
    /// Tensor indices; -1 is an omitted operand.
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::vector<int> intermediates;
    /// Builtin options only.
    Options options;
    ByteSpan customOptions;
};

struct Subgraph {
    std::string name;
    std::vector<TensorInfo> tensors;
    /// In execution order. A damaged file may read a tensor before writing it, or write one twice.
    std::vector<Operator> operators;
    std::vector<int> inputs;
    std::vector<int> outputs;
};

struct Buffer {
    ByteSpan data;
    /// Where `data` starts in Model::bytes; -1 when empty.
    int64_t fileOffset = -1;
};

struct Signature {
    struct Port {
        std::string name;
        int tensor = 0;
    };
    std::string key;
    int subgraph = 0;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
};

struct MetadataEntry {
    std::string name;
    int buffer = 0;
};

/// A validated model: it has a subgraph, and every tensor, buffer and code index in it is in range.
/// Subgraph indices inside options are not checked. Shared between threads as ModelPtr, and never changed.
struct Model {
    /// The opened file, and the model's name inside it when that is a container.
    Path path;
    std::string member;
    std::string description;
    std::vector<OperatorCode> operatorCodes;
    std::vector<Subgraph> subgraphs;
    std::vector<Buffer> buffers;
    std::vector<Signature> signatures;
    std::vector<MetadataEntry> metadataEntries;
    /// TFLITE_METADATA with its appended files ("core/model/metadata.h"); null when there is none.
    std::shared_ptr<const ModelMetadata> metadata;
    /// Oddities that did not stop the file from opening.
    std::vector<std::string> warnings;
    /// The whole .tflite. Every span above stays valid while `storage` lives.
    ByteSpan bytes;
    std::shared_ptr<const void> storage;

    const Operator& at(NodeId id) const { return subgraphs[id.subgraph].operators[id.node]; }
    const TensorInfo& at(TensorId id) const { return subgraphs[id.subgraph].tensors[id.tensor]; }
    const OperatorCode& codeOf(NodeId id) const { return operatorCodes[at(id).code]; }
    bool contains(NodeId id) const;
    bool contains(TensorId id) const;
};

using ModelPtr = std::shared_ptr<const Model>;

/// "node 12 (CONV_2D)", with " in subgraph 2" outside the first.
std::string describe(NodeId id, const OperatorCode& code);
/// "tensor 7 'name'"
std::string describe(int tensor, const TensorInfo& info);

} // namespace tensorstep
