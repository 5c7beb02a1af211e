#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <QString>

namespace tensorstep::test {

struct TensorSpec {
    std::string name;
    DataType type = DataType::Float32;
    Shape shape;
    /// Zero points default to 0.
    std::vector<float> scales;
    std::vector<int64_t> zeroPoints;
    int axis = 0;
    /// More fields of the schema's Tensor: "is_variable: true, shape_signature: [-1, 4]".
    std::string fields;
};

/// Makes real .tflite files. Options and other fields are FlatBuffers' relaxed JSON, by the schema's names.
/// Nothing is validated before `build`, so damaged models can be made too.
///
///     ModelBuilder m;
///     const int x = m.input({"x", DataType::Float32, {2}});
///     const int w = m.constant("w", Tensor::of<float>({2}, {1, 2}));
///     m.op(Op::Add, {x, w}, {m.output({"y", DataType::Float32, {2}})}, "fused_activation_function: RELU");
///     const ModelPtr model = m.build();
class ModelBuilder {
public:
    /// Each returns the tensor's index in the current subgraph.
    int tensor(const TensorSpec& spec);
    int input(const TensorSpec& spec);
    int output(const TensorSpec& spec);
    int constant(const std::string& name, const Tensor& value);
    /// With quantization, or with bytes that are not simply the values.
    int constant(const TensorSpec& spec, ByteSpan bytes);
    /// Makes an existing tensor the next output.
    void markOutput(int tensor);

    /// Each returns the node's index. Without `options`, the operator has no options table.
    int op(Op code, const std::vector<int>& inputs, const std::vector<int>& outputs, const std::string& options = {},
           int version = 1);
    int customOp(const std::string& name, const std::vector<int>& inputs, const std::vector<int>& outputs,
                 ByteSpan options = {});
    /// With any other fields of the schema's Operator.
    int rawOp(const OperatorCode& code, const std::vector<int>& inputs, const std::vector<int>& outputs,
              const std::string& fields);

    /// Starts another subgraph and returns its index. The first, "main", exists from the start.
    int subgraph(const std::string& name);
    /// For the current subgraph as it is now; its ports are named like their tensors.
    void signature(const std::string& key);
    void metadata(const std::string& name, ByteSpan bytes);
    /// Returns the index of a buffer with these fields: "offset: 4096, size: 16".
    int rawBuffer(const std::string& fields);
    /// More fields of the schema's Model.
    void modelFields(const std::string& fields);

    std::vector<uint8_t> bytes() const;
    ModelPtr build() const;
    /// Returns `path`.
    QString save(const QString& path) const;

private:
    struct Graph {
        std::string name;
        std::vector<std::string> tensorNames;
        std::vector<std::string> tensors;
        std::vector<std::string> operators;
        std::vector<int> inputs;
        std::vector<int> outputs;
    };

    std::vector<Graph> graphs_{{.name = "main"}};
    std::vector<std::string> codes_;
    std::vector<std::string> buffers_{"{}"};
    std::vector<std::string> signatures_;
    std::vector<std::string> metadata_;
    std::string modelFields_;
};

/// A FlatBuffer of one of core/model/schema's files: "tflite", "metadata", "compression" and others.
std::vector<uint8_t> flatBufferFromJson(const std::string& schema, const std::string& json);
/// For a custom operator's options: "{ alpha: 0.5 }".
std::vector<uint8_t> flexBufferFromJson(const std::string& json);

/// `before`, followed by a ZIP archive of uncompressed (name, content) files, as in a .task or a model with labels.
std::vector<uint8_t> withZip(std::vector<uint8_t> before,
                             const std::vector<std::pair<std::string, std::string>>& files);
/// Returns `path`.
QString saveBytes(const QString& path, ByteSpan bytes);

} // namespace tensorstep::test
