#include "tests/support/model_builder.h"

#include "core/model/containers/inflate.h"
#include "core/model/flat/schema.h"
#include "core/model/open_model.h"
#include "core/platform/atomic_file.h"
#include "tests/support/paths.h"

#include <flatbuffers/idl.h>

namespace tensorstep::test {
namespace {

template <class Items>
std::string list(const Items& items)
{
    std::string text = "[";
    for (const auto& item : items) {
        text += fmt::format("{},", item);
    }
    return text + "]";
}

std::string literal(std::string_view text)
{
    std::string escaped = "\"";
    for (const uint8_t byte : asBytes(text)) {
        escaped += fmt::format("\\x{:02x}", byte);
    }
    return escaped + "\"";
}

int append(std::vector<std::string>& items, std::string item)
{
    items.push_back(std::move(item));
    return static_cast<int>(items.size()) - 1;
}

std::string optionsFields(Op code, const std::string& options)
{
    for (const flat::Field& holder : flat::modelType().field("subgraphs").table->field("operators").table->fields) {
        if (holder.kind != flat::Kind::Union) {
            continue;
        }
        for (const flat::EnumType::Value& member : holder.values->values) {
            if (member.table != nullptr && std::ranges::count(member.table->usedBy, toString(code)) > 0) {
                return fmt::format("{0}_type: {1}, {0}: {{{2}}}", holder.name, member.name, options);
            }
        }
    }
    fail("{} takes no options", toString(code));
}

/// Little-endian numbers, each with its size in bytes.
void appendNumbers(std::vector<uint8_t>& bytes, std::initializer_list<std::pair<uint64_t, int>> numbers)
{
    for (const auto& [value, size] : numbers) {
        for (int i = 0; i < size; ++i) {
            bytes.push_back(static_cast<uint8_t>(value >> (8 * i)));
        }
    }
}

} // namespace

int ModelBuilder::tensor(const TensorSpec& spec)
{
    std::string quantization;
    if (!spec.scales.empty()) {
        const std::vector<int64_t> zeros(spec.scales.size());
        quantization =
            fmt::format("quantization: {{scale: {}, zero_point: {}, quantized_dimension: {}}},", list(spec.scales),
                        list(spec.zeroPoints.empty() ? zeros : spec.zeroPoints), spec.axis);
    }
    graphs_.back().tensorNames.push_back(spec.name);
    return append(graphs_.back().tensors,
                  fmt::format("{{name: {}, type: {}, shape: {}, {} {}}}", literal(spec.name),
                              static_cast<int>(spec.type), list(spec.shape), quantization, spec.fields));
}

int ModelBuilder::input(const TensorSpec& spec)
{
    return graphs_.back().inputs.emplace_back(tensor(spec));
}

int ModelBuilder::output(const TensorSpec& spec)
{
    return graphs_.back().outputs.emplace_back(tensor(spec));
}

int ModelBuilder::constant(const std::string& name, const Tensor& value)
{
    return constant({name, value.type(), value.shape()}, value.bytes());
}

int ModelBuilder::constant(const TensorSpec& spec, ByteSpan bytes)
{
    TensorSpec withBuffer = spec;
    withBuffer.fields = fmt::format("buffer: {}, {}", rawBuffer("data: " + list(bytes)), spec.fields);
    return tensor(withBuffer);
}

void ModelBuilder::markOutput(int tensor)
{
    graphs_.back().outputs.push_back(tensor);
}

int ModelBuilder::op(Op code, const std::vector<int>& inputs, const std::vector<int>& outputs,
                     const std::string& options, int version)
{
    return rawOp({.op = code, .version = version}, inputs, outputs,
                 options.empty() ? "" : optionsFields(code, options));
}

int ModelBuilder::customOp(const std::string& name, const std::vector<int>& inputs, const std::vector<int>& outputs,
                           ByteSpan options)
{
    return rawOp({.customName = name}, inputs, outputs, options.empty() ? "" : "custom_options: " + list(options));
}

int ModelBuilder::rawOp(const OperatorCode& code, const std::vector<int>& inputs, const std::vector<int>& outputs,
                        const std::string& fields)
{
    const int number = static_cast<int>(code.op);
    const std::string entry =
        fmt::format("{{deprecated_builtin_code: {}, builtin_code: {}, version: {}, {}}}", std::min(number, 127), number,
                    code.version, code.customName.empty() ? "" : "custom_code: " + literal(code.customName));
    const int64_t index = std::ranges::find(codes_, entry) - codes_.begin();
    if (index == std::ssize(codes_)) {
        codes_.push_back(entry);
    }
    return append(graphs_.back().operators, fmt::format("{{opcode_index: {}, inputs: {}, outputs: {}, {}}}", index,
                                                        list(inputs), list(outputs), fields));
}

int ModelBuilder::subgraph(const std::string& name)
{
    graphs_.push_back({.name = name});
    return static_cast<int>(graphs_.size()) - 1;
}

void ModelBuilder::signature(const std::string& key)
{
    const Graph& graph = graphs_.back();
    const auto ports = [&](const std::vector<int>& tensors) {
        std::vector<std::string> items;
        for (const int tensor : tensors) {
            append(items, fmt::format("{{name: {}, tensor_index: {}}}", literal(graph.tensorNames.at(tensor)), tensor));
        }
        return list(items);
    };
    append(signatures_, fmt::format("{{signature_key: {}, subgraph_index: {}, inputs: {}, outputs: {}}}", literal(key),
                                    graphs_.size() - 1, ports(graph.inputs), ports(graph.outputs)));
}

void ModelBuilder::metadata(const std::string& name, ByteSpan bytes)
{
    append(metadata_, fmt::format("{{name: {}, buffer: {}}}", literal(name), rawBuffer("data: " + list(bytes))));
}

int ModelBuilder::rawBuffer(const std::string& fields)
{
    return append(buffers_, "{" + fields + "}");
}

void ModelBuilder::modelFields(const std::string& fields)
{
    modelFields_ += fields + ",";
}

std::vector<uint8_t> ModelBuilder::bytes() const
{
    std::vector<std::string> subgraphs;
    for (const Graph& graph : graphs_) {
        append(subgraphs,
               fmt::format("{{name: {}, tensors: {}, operators: {}, inputs: {}, outputs: {}}}", literal(graph.name),
                           list(graph.tensors), list(graph.operators), list(graph.inputs), list(graph.outputs)));
    }
    // Signatures that rename their ports are written out in the model's fields.
    const std::string signatures =
        modelFields_.find("signature_defs") == std::string::npos ? "signature_defs: " + list(signatures_) + "," : "";
    return flatBufferFromJson(
        "tflite",
        fmt::format("{{version: 3, operator_codes: {}, subgraphs: {}, buffers: {}, {} metadata: {}, {}}}", list(codes_),
                    list(subgraphs), list(buffers_), signatures, list(metadata_), modelFields_));
}

ModelPtr ModelBuilder::build() const
{
    return openModelFromMemory(bytes(), "test.tflite");
}

QString ModelBuilder::save(const QString& path) const
{
    return saveBytes(path, bytes());
}

std::vector<uint8_t> flatBufferFromJson(const std::string& schema, const std::string& json)
{
    const std::string path = fmt::format("{}/{}.fbs", sourcePath("core/model/schema").toStdString(), schema);
    std::string source;
    require(flatbuffers::LoadFile(path.c_str(), false, &source), "{} cannot be read", path);
    flatbuffers::Parser parser;
    parser.opts.allow_non_utf8 = true;
    if (!parser.Parse(source.c_str(), nullptr, path.c_str()) || !parser.ParseJson(json.c_str())) {
        fail("{}", parser.error_);
    }
    return {parser.builder_.GetBufferPointer(), parser.builder_.GetBufferPointer() + parser.builder_.GetSize()};
}

std::vector<uint8_t> flexBufferFromJson(const std::string& json)
{
    flatbuffers::Parser parser;
    flexbuffers::Builder builder;
    if (!parser.ParseFlexBuffer(json.c_str(), nullptr, &builder)) {
        fail("{}", parser.error_);
    }
    return builder.GetBuffer();
}

std::vector<uint8_t> withZip(std::vector<uint8_t> before, const std::vector<std::pair<std::string, std::string>>& files)
{
    std::vector<uint8_t> file = std::move(before);
    std::vector<uint8_t> directory;
    for (const auto& [name, content] : files) {
        const std::initializer_list<std::pair<uint64_t, int>> facts{
            {20, 2},         {0, 8}, {crc32Of(asBytes(content)), 4}, {content.size(), 4}, {content.size(), 4},
            {name.size(), 4}};
        appendNumbers(directory, {{0x02014b50, 4}, {20, 2}});
        appendNumbers(directory, facts);
        appendNumbers(directory, {{0, 2}, {0, 8}, {file.size(), 4}});
        directory.insert(directory.end(), name.begin(), name.end());
        appendNumbers(file, {{0x04034b50, 4}});
        appendNumbers(file, facts);
        file.insert(file.end(), name.begin(), name.end());
        file.insert(file.end(), content.begin(), content.end());
    }
    appendNumbers(directory,
                  {{0x06054b50, 8}, {files.size(), 2}, {files.size(), 2}, {directory.size(), 4}, {file.size(), 6}});
    file.insert(file.end(), directory.begin(), directory.end());
    return file;
}

QString saveBytes(const QString& path, ByteSpan bytes)
{
    writeFileAtomically(path.toStdString(), asText(bytes));
    return path;
}

} // namespace tensorstep::test
