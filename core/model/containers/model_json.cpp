#include "core/model/containers/model_json.h"

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/model/flat/table.h"

#include <flatbuffers/idl.h>

#include <algorithm>
#include <cmath>

namespace tensorstep {
namespace {

/// Parsing takes many times the size of the text.
constexpr int64_t kMaxJsonBytes = int64_t{512} << 20;

/// Not a C array's bare list, which starts with a number or a comment.
bool startsWithKey(ByteSpan file)
{
    constexpr size_t kHeadBytes = 256;
    constexpr std::string_view kBlank = " \t\r\n\ufeff";
    std::string head = toUtf8(asText(file).substr(0, kHeadBytes));
    std::erase_if(head, [&](char character) { return kBlank.find(character) != std::string_view::npos; });
    return head.size() > 1 && head[0] == '{' && (head[1] == '"' || (head[1] >= 'a' && head[1] <= 'z'));
}

/// `dump` adds each operator's name. The parser passes over "$schema", and still refuses any other unknown field.
std::string withoutOperatorNames(std::string_view text)
{
    constexpr std::string_view kKey = "\"op\":";
    std::string result;
    for (size_t at = 0; (at = text.find(kKey)) != std::string_view::npos; text.remove_prefix(at + kKey.size())) {
        result.append(text.substr(0, at)).append("\"$schema\":");
    }
    return result.append(text);
}

/// Whether `holds` is true of any table in this field of any subgraph.
template <class Holds>
bool anyInSubgraphs(const flat::Table& root, std::string_view field, Holds holds)
{
    const auto inSubgraph = [&](const flat::Table& subgraph) {
        return std::ranges::count(subgraph.vector(field).map(holds), true) > 0;
    };
    return std::ranges::count(root.vector("subgraphs").map(inSubgraph), true) > 0;
}

void requireNothingOutside(const flat::Table& root)
{
    const auto storesOutside = [](const flat::Table& buffer) { return buffer.integer("offset") > 1; };
    const auto hasOptionsOutside = [](const flat::Table& op) { return op.integer("large_custom_options_offset") > 1; };
    require(std::ranges::count(root.vector("buffers").map(storesOutside), true) == 0 &&
                !anyInSubgraphs(root, "operators", hasOptionsOutside),
            "it describes a model that stores data by offset, and the JSON does not hold that data");
}

/// Only small scales lose enough to matter.
bool scalesLookRounded(const flat::Table& root)
{
    const auto anyScale = [&](auto holds) {
        return anyInSubgraphs(root, "tensors", [&](const flat::Table& tensor) {
            return std::ranges::any_of(tensor.table("quantization").vector("scale").numbers<float>(), holds);
        });
    };
    return anyScale([](float scale) { return scale < 1.0F / 64; }) &&
           !anyScale([](float scale) { return static_cast<float>(std::round(scale * 1e6) / 1e6) != scale; });
}

} // namespace

std::optional<std::vector<uint8_t>> modelFromJson(ByteSpan file, std::vector<std::string>& warnings)
{
    if (!startsWithKey(file)) {
        return std::nullopt;
    }
    require(std::ssize(file) <= kMaxJsonBytes, "it is JSON text over the limit of {}", formatBytes(kMaxJsonBytes));
    const std::string text = withoutOperatorNames(toUtf8(asText(file)));
    const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
    if (!has("operator_codes") && !has("subgraphs")) {
        return std::nullopt;
    }
    flatbuffers::Parser parser;
    parser.opts.allow_non_utf8 = true;
    require(parser.Deserialize(flat::modelSchema().data(), flat::modelSchema().size()), "the schema cannot be loaded");
    if (!parser.ParseJson(text.c_str(), "line")) {
        constexpr size_t kLongestMessage = 200;
        fail("it is JSON that does not fit the TFLite schema: {}", printable(parser.error_.substr(0, kLongestMessage)));
    }
    const ByteSpan bytes(parser.builder_.GetBufferPointer(), parser.builder_.GetSize());
    const flat::Table root = flat::Table::root(bytes, flat::modelType());
    const bool isDump = has("\"$schema\":");
    require(!isDump || has("\"data\":") || root.vector("buffers").size() == 0,
            "it is a dump without the weights; make it with 'tensorstep dump --buffers'");
    requireNothingOutside(root);
    if (!isDump && scalesLookRounded(root)) {
        warnings.emplace_back("flatc's JSON rounds scales to six decimals, so results may differ from the original's");
    }
    return std::vector(bytes.begin(), bytes.end());
}

} // namespace tensorstep
