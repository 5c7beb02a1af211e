#include "core/model/read_model.h"

#include "core/base/text.h"
#include "core/model/flat/verify.h"
#include "core/model/output_types.h"
#include "core/model/read_tensor.h"

#include <algorithm>

namespace tensorstep {
namespace {

constexpr int64_t kSchemaVersion = 3;

/// Bytes that a table holds in a vector, or else after the FlatBuffer. An offset of 1 is a converter's placeholder.
ByteSpan inlineOrOutside(ByteSpan file, const flat::Table& table, std::string_view vector, std::string_view offset,
                         std::string_view size)
{
    const ByteSpan held = table.vector(vector).bytes();
    const auto start = static_cast<uint64_t>(table.integer(offset));
    return held.empty() && start > 1 ? flat::slice(file, start, table.integer(size)) : held;
}

std::vector<Buffer> readBuffers(ByteSpan file, const flat::Vector& tables)
{
    // Tensors without data refer to buffer 0, even in a file that lists none.
    std::vector<Buffer> buffers(std::max<int64_t>(tables.size(), 1));
    int64_t neededSize = 0;
    for (int64_t i = 0; i < tables.size(); ++i) {
        try {
            const ByteSpan data = inlineOrOutside(file, tables.table(i), "data", "offset", "size");
            buffers[i] = data.empty() ? Buffer() : Buffer{data, data.data() - file.data()};
        } catch (const flat::PastTheEnd& error) {
            neededSize = std::max(neededSize, error.neededSize);
        }
    }
    if (neededSize != 0) {
        throw flat::PastTheEnd(neededSize);
    }
    return buffers;
}

OperatorCode readOperatorCode(const flat::Table& table)
{
    return {.op = static_cast<Op>(std::max(table.integer("builtin_code"), table.integer("deprecated_builtin_code"))),
            .customName = table.text("custom_code"),
            .version = static_cast<int>(table.integer("version"))};
}

Options::Value readOptionValue(const flat::Table& table, const flat::Field& field)
{
    if (field.isScalar()) {
        if (field.kind == flat::Kind::Float) {
            return table.real(field);
        }
        const int64_t number = table.integer(field);
        return field.kind == flat::Kind::Bool ? Options::Value(number != 0) : Options::Value(number);
    }
    const flat::Vector vector = table.vector(field);
    if (field.kind == flat::Kind::String || (field.kind == flat::Kind::Unsigned && field.width == 1)) {
        return std::string(asText(vector.bytes()));
    }
    return field.kind == flat::Kind::Float ? Options::Value(vector.numbers<double>())
                                           : Options::Value(vector.numbers<int64_t>());
}

Options readOptionsTable(const flat::Table& table)
{
    std::vector<Options::Field> fields;
    fields.reserve(table.type().fields.size());
    for (const flat::Field& field : table.type().fields) {
        if (!field.isScalar() && table.positionOf(field.slot) == 0) {
            continue;
        }
        const bool isEnum = field.isScalar() && field.values != nullptr;
        const flat::EnumType::Value* named = isEnum ? field.values->find(table.integer(field)) : nullptr;
        fields.push_back({std::string(field.name), readOptionValue(table, field),
                          named != nullptr ? named->name : std::string_view()});
    }
    return Options(std::move(fields));
}

/// As in the runtime, another operator's table counts as absent. An unknown operator shows whatever it has.
Options readOptions(const flat::Table& op, Op code)
{
    for (const std::string_view holder : {"builtin_options", "builtin_options_2"}) {
        const flat::Table table = op.table(holder);
        if (table && (!isKnown(code) || std::ranges::count(table.type().usedBy, toString(code)) > 0)) {
            return readOptionsTable(table);
        }
    }
    return {};
}

std::vector<int> readTensorList(const flat::Table& table, std::string_view list, const Subgraph& subgraph, int lowest)
{
    std::vector<int> tensors = table.vector(list).numbers<int>();
    for (const int tensor : tensors) {
        require(tensor >= lowest && tensor < std::ssize(subgraph.tensors),
                "its {} include tensor {}, but the subgraph has {} tensors", list, tensor, subgraph.tensors.size());
    }
    return tensors;
}

Operator readOperator(const Model& model, const Subgraph& subgraph, const flat::Table& table)
{
    const size_t node = subgraph.operators.size();
    const int64_t code = table.integer("opcode_index");
    require(code < std::ssize(model.operatorCodes), "node {} refers to operator code {}, but the model has {}", node,
            code, model.operatorCodes.size());
    try {
        return {.code = static_cast<int>(code),
                .inputs = readTensorList(table, "inputs", subgraph, -1),
                .outputs = readTensorList(table, "outputs", subgraph, -1),
                .intermediates = readTensorList(table, "intermediates", subgraph, -1),
                .options = readOptions(table, model.operatorCodes[code].op),
                .customOptions = inlineOrOutside(model.bytes, table, "custom_options", "large_custom_options_offset",
                                                 "large_custom_options_size")};
    } catch (const Error& error) {
        fail("node {} ({}): {}", node, model.operatorCodes[code].name(), error.what());
    }
}

Subgraph readSubgraph(const Model& model, const flat::Table& table, TensorReader& tensors)
{
    try {
        Subgraph subgraph{.name = table.text("name"), .tensors = tensors.readAll(table.vector("tensors"))};
        subgraph.inputs = readTensorList(table, "inputs", subgraph, 0);
        subgraph.outputs = readTensorList(table, "outputs", subgraph, 0);
        const flat::Vector operators = table.vector("operators");
        subgraph.operators.reserve(operators.size());
        for (int64_t i = 0; i < operators.size(); ++i) {
            subgraph.operators.push_back(readOperator(model, subgraph, operators.table(i)));
        }
        return subgraph;
    } catch (const Error& error) {
        fail("subgraph {}: {}", model.subgraphs.size(), error.what());
    }
}

Signature readSignature(const Model& model, const flat::Table& table)
{
    Signature signature{.key = table.text("signature_key")};
    const int64_t subgraph = table.integer("subgraph_index");
    require(subgraph < std::ssize(model.subgraphs), "signature {} refers to subgraph {}, but the model has {}",
            quotedName(signature.key), subgraph, model.subgraphs.size());
    signature.subgraph = static_cast<int>(subgraph);
    const auto readPort = [&](const flat::Table& port) {
        const int64_t tensor = port.integer("tensor_index");
        const int64_t count = std::ssize(model.subgraphs[subgraph].tensors);
        require(tensor < count, "signature {} refers to tensor {}, but subgraph {} has {}", quotedName(signature.key),
                tensor, subgraph, count);
        return Signature::Port{port.text("name"), static_cast<int>(tensor)};
    };
    signature.inputs = table.vector("inputs").map(readPort);
    signature.outputs = table.vector("outputs").map(readPort);
    return signature;
}

MetadataEntry readMetadataEntry(const Model& model, const flat::Table& table)
{
    const std::string name = table.text("name");
    const int64_t buffer = table.integer("buffer");
    require(buffer < std::ssize(model.buffers), "metadata {} refers to buffer {}, but the model has {}",
            quotedName(name), buffer, model.buffers.size());
    return {name, static_cast<int>(buffer)};
}

} // namespace

void readModel(Model& model, const ExternalWeights& externalWeights, DecodedBytes& decoded)
{
    const flat::Table root = flat::verifiedRoot(model.bytes, flat::modelType());
    if (const int64_t version = root.integer("version"); version != kSchemaVersion) {
        model.warnings.push_back(
            fmt::format("the schema version is {}; the runtime accepts only {}", version, kSchemaVersion));
    }
    model.description = root.text("description");
    model.buffers = readBuffers(model.bytes, root.vector("buffers"));
    model.operatorCodes = root.vector("operator_codes").map(readOperatorCode);
    model.metadataEntries =
        root.vector("metadata").map([&](const flat::Table& table) { return readMetadataEntry(model, table); });

    const flat::Vector subgraphs = root.vector("subgraphs");
    require(subgraphs.size() > 0, "it has no subgraph");
    TensorReader tensors(model, root, externalWeights, decoded);
    for (int64_t i = 0; i < subgraphs.size(); ++i) {
        model.subgraphs.push_back(readSubgraph(model, subgraphs.table(i), tensors));
    }
    std::ranges::move(tensors.warnings(), std::back_inserter(model.warnings));
    deriveOutputTypes(model);

    model.signatures =
        root.vector("signature_defs").map([&](const flat::Table& table) { return readSignature(model, table); });
}

} // namespace tensorstep
