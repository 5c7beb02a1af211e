#include "core/debug/workspace_json.h"

#include <charconv>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tensorstep::workspace_json {
namespace {

ByteSpan baseOf(const TensorInfo& info)
{
    return info.sparsity ? ByteSpan() : info.data;
}

std::string toHex(std::string_view bytes)
{
    return fmt::format("{:02x}", fmt::join(asBytes(bytes), ""));
}

std::string fromHex(std::string_view hex)
{
    std::string bytes(hex.size() / 2, '\0');
    for (size_t i = 0; i < hex.size(); i += 2) {
        uint8_t byte = 0;
        require(i + 1 < hex.size() && std::from_chars(&hex[i], &hex[i] + 2, byte, 16).ptr == &hex[i] + 2,
                "an edit's bytes are not hexadecimal");
        bytes[i / 2] = static_cast<char>(byte);
    }
    return bytes;
}

template <class T>
std::vector<T> integersFrom(const Json& json)
{
    std::vector<T> numbers;
    std::ranges::transform(json, std::back_inserter(numbers), integerOf<T>);
    return numbers;
}

/// A tensor that an earlier change added stores nothing in the original.
const TensorInfo& storedIn(const Model& original, TensorId id)
{
    static const TensorInfo kAdded;
    return original.contains(id) ? original.at(id) : kAdded;
}

struct ChangeWriter {
    const Model& original;

    Json operator()(const change::Values& change) const
    {
        Json json{{"kind", "values"},
                  {"subgraph", change.tensor.subgraph},
                  {"tensor", change.tensor.tensor},
                  {"type", toString(change.values.type())}};
        addValue(json, change.values, storedIn(original, change.tensor));
        return json;
    }

    Json operator()(const change::Scales& change) const
    {
        return {{"kind", "quantization"},  {"subgraph", change.tensor.subgraph}, {"tensor", change.tensor.tensor},
                {"scales", change.scales}, {"zero_points", change.zeroPoints},   {"axis", change.axis}};
    }

    Json operator()(const change::InFloat& change) const
    {
        Json nodes = Json::array();
        for (const NodeId id : change.nodes) {
            nodes.push_back(Json::array({id.subgraph, id.node}));
        }
        return {{"kind", "float"}, {"nodes", nodes}};
    }

    Json operator()(const change::Outputs& change) const
    {
        return {{"kind", "outputs"}, {"subgraph", change.subgraph}, {"tensors", change.tensors}};
    }

    Json operator()(const change::InputShapes& change) const
    {
        Json inputs = Json::array();
        for (const auto& [tensor, shape] : change.shapes) {
            inputs.push_back({{"tensor", tensor}, {"shape", std::vector<int64_t>(shape)}});
        }
        return {{"kind", "input_shapes"}, {"subgraph", change.subgraph}, {"inputs", inputs}};
    }
};

DataType typeFrom(const Json& json)
{
    for (int number = 0; number < kDataTypeCount; ++number) {
        if (const auto type = static_cast<DataType>(number); json == toString(type)) {
            return type;
        }
    }
    fail("a change has an unknown type");
}

ModelChange changeFrom(const Json& json, const Model& original)
{
    const auto kind = json.at("kind").get<std::string>();
    if (kind == "float") {
        change::InFloat change;
        for (const Json& node : json.at("nodes")) {
            change.nodes.insert({integerOf<int>(node.at(0)), integerOf<int>(node.at(1))});
        }
        return change;
    }
    const int subgraph = integerOf<int>(json.at("subgraph"));
    if (kind == "outputs") {
        return change::Outputs{subgraph, integersFrom<int>(json.at("tensors"))};
    }
    if (kind == "input_shapes") {
        change::InputShapes change{subgraph};
        for (const Json& input : json.at("inputs")) {
            change.shapes[integerOf<int>(input.at("tensor"))] = Shape(integersFrom<int64_t>(input.at("shape")));
        }
        return change;
    }
    const TensorId id{subgraph, integerOf<int>(json.at("tensor"))};
    if (kind == "values") {
        return change::Values{id, valueFrom(json, typeFrom(json.at("type")), storedIn(original, id))};
    }
    require(kind == "quantization", "a change is of an unknown kind");
    return change::Scales{id, json.at("scales").get<std::vector<float>>(),
                          integersFrom<int64_t>(json.at("zero_points")), integerOf<int>(json.at("axis"))};
}

} // namespace

Json toJson(const std::vector<Patch>& patches)
{
    Json json = Json::array();
    for (const Patch& patch : patches) {
        json.push_back({{"offset", patch.offset}, {"hex", toHex(patch.bytes)}});
    }
    return json;
}

std::vector<Patch> patchesFrom(const Json& json)
{
    std::vector<Patch> patches;
    for (const Json& patch : json) {
        patches.push_back({integerOf<int64_t>(patch.at("offset")), fromHex(patch.at("hex").get<std::string>())});
    }
    return patches;
}

void addValue(Json& json, const Tensor& value, const TensorInfo& info)
{
    json["shape"] = std::vector<int64_t>(value.shape());
    json["size"] = value.bytes().size();
    json["patches"] = toJson(patchesBetween(baseOf(info), value.bytes()));
}

Tensor valueFrom(const Json& json, DataType type, const TensorInfo& info)
{
    const auto size = integerOf<int64_t>(json.at("size"));
    const std::vector<Patch> patches = patchesFrom(json.at("patches"));
    std::string bytes(asText(baseOf(info)));
    if (std::ssize(bytes) != size) {
        require(patches.size() == 1 && std::ssize(patches[0].bytes) == size, "an edit lacks some of its {} bytes",
                size);
        bytes.resize(size);
    }
    for (const Patch& patch : patches) {
        require(patch.offset >= 0 && patch.offset <= size - std::ssize(patch.bytes),
                "an edit's bytes lie outside its tensor");
        bytes.replace(patch.offset, patch.bytes.size(), patch.bytes);
    }
    return Tensor::copyOf(type, Shape(integersFrom<int64_t>(json.at("shape"))), asBytes(bytes));
}

Json toJson(const std::vector<ModelChange>& changes, const Model& original)
{
    Json json = Json::array();
    for (const ModelChange& change : changes) {
        json.push_back(std::visit(ChangeWriter{original}, change));
    }
    return json;
}

std::vector<ModelChange> changesFrom(const Json& json, const Model& original)
{
    std::vector<ModelChange> changes;
    for (const Json& change : json) {
        changes.push_back(changeFrom(change, original));
    }
    return changes;
}

} // namespace tensorstep::workspace_json
