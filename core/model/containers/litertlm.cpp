#include "core/model/containers/container.h"
#include "core/model/flat/table.h"

#include <algorithm>
#include <map>

namespace tensorstep {
namespace {

constexpr int64_t kHeaderStart = 32;

struct Section {
    std::string kind;
    /// The item "model_type", such as "tf_lite_prefill_decode".
    std::string role;
    uint64_t begin = 0;
    uint64_t end = 0;
};

/// Only text items are read: earlier revisions of the format stored the numeric ones differently.
std::string roleOf(const flat::Vector& items)
{
    constexpr int64_t kMaxItems = 256;
    constexpr size_t kLongestRole = 256;
    for (int64_t i = 0; i < std::min(items.size(), kMaxItems); ++i) {
        const flat::Table item = items.table(i);
        if (asText(item.vector("key").bytes()) == "model_type" && item.enumName("value_type") == "StringValue") {
            return std::string(asText(item.table("value").vector("value").bytes()).substr(0, kLongestRole));
        }
    }
    return {};
}

std::vector<Section> readSections(ByteSpan header)
{
    constexpr int64_t kMaxSections = 4096;
    try {
        const flat::Vector sections =
            flat::Table::root(header, flat::litertlmHeaderType()).table("section_metadata").vector("objects");
        require(sections.size() <= kMaxSections, "it lists more than {} sections", kMaxSections);
        return sections.map([](const flat::Table& table) {
            Section section{table.enumName("data_type"), roleOf(table.vector("items")),
                            static_cast<uint64_t>(table.integer("begin_offset")),
                            static_cast<uint64_t>(table.integer("end_offset"))};
            require(section.begin <= section.end, "a section ends before it begins");
            return section;
        });
    } catch (const Error& error) {
        fail("its LiteRT-LM header is damaged: {}", error.what());
    }
}

} // namespace

std::optional<Container> readLitertlmContainer(ByteSpan file)
{
    if (!asText(file).starts_with("LITERTLM")) {
        return std::nullopt;
    }
    const auto major = flat::load<uint32_t>(file, 8);
    require(major == 1, "it is a LiteRT-LM container of version {}; only version 1 is known", major);
    const uint64_t headerEnd = std::max<uint64_t>(flat::load<uint64_t>(file, 24), kHeaderStart);
    const std::vector<Section> sections = readSections(flat::slice(file, kHeaderStart, headerEnd - kHeaderStart));

    uint64_t fileEnd = 0;
    for (const Section& section : sections) {
        fileEnd = std::max(fileEnd, section.end);
    }
    const ByteSpan whole = flat::slice(file, 0, fileEnd);
    std::map<std::string, ByteSpan> weights;
    for (const Section& section : sections) {
        if (section.kind == "TFLiteWeights") {
            weights.emplace(section.role, whole.subspan(section.begin, section.end - section.begin));
        }
    }
    Container container{.kind = "LiteRT-LM container"};
    for (size_t i = 0; i < sections.size(); ++i) {
        if (const Section& section = sections[i]; section.kind == "TFLiteModel") {
            container.members.push_back({.name = section.role.empty() ? fmt::format("section_{}", i) : section.role,
                                         .bytes = whole.subspan(section.begin, section.end - section.begin),
                                         .weights = weights[section.role]});
        } else {
            container.otherFiles.push_back(
                {.name = section.kind, .bytes = whole.subspan(section.begin, section.end - section.begin)});
        }
    }
    require(!container.members.empty(), "it is a LiteRT-LM container with no TFLite model");
    return container;
}

} // namespace tensorstep
