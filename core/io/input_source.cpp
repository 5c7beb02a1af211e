#include "core/io/input_source.h"

#include "core/base/limits.h"
#include "core/base/parsing.h"
#include "core/base/text.h"
#include "core/io/text_encoding.h"

#include <charconv>

namespace tensorstep {
namespace {

constexpr std::array<std::string_view, 10> kKindNames{"random", "zeros", "ones",   "file",      "text",
                                                      "stream", "feed",  "greedy", "positions", "causal_mask"};
constexpr std::array<std::string_view, 2> kFlagNames{"false", "true"};

/// Calls `visit(field name, value, the names of its choices)` for each field that is a choice.
template <class Source, class Visit>
void forEachChoice(Source& source, const Visit& visit)
{
    visit("kind", source.kind, kKindNames);
    visit("resize", source.image.resize, kImageResizeNames);
    visit("filter", source.image.filter, kImageFilterNames);
    visit("layout", source.image.layout, kImageLayoutNames);
    visit("colors", source.image.colors, kImageColorsNames);
    visit("normalization", source.image.normalization, kImageNormalizationNames);
    visit("exif_rotation", source.image.exifRotation, kFlagNames);
    visit("stored_numbers", source.storedNumbers, kFlagNames);
    visit("pcm16", source.pcm16, kFlagNames);
}

std::map<std::string, std::string> allFields(const InputSource& source)
{
    require(source.kind != InputSource::Kind::Value, "an input that exists only in memory cannot be saved");
    std::map<std::string, std::string> fields{{"path", source.path.generic_string()},
                                              {"key", source.key},
                                              {"text", source.text},
                                              {"sample_rate", std::to_string(source.sampleRate)},
                                              {"hop", std::to_string(source.hop)},
                                              {"front_end", source.frontEnd.generic_string()},
                                              {"front_end_hop", std::to_string(source.frontEndHop)},
                                              {"start", std::to_string(source.start)},
                                              {"shape", source.shape ? toString(*source.shape) : ""}};
    forEachChoice(source, [&](const char* field, auto value, std::span<const std::string_view> names) {
        fields[field] = names[static_cast<size_t>(value)];
    });
    return fields;
}

} // namespace

std::map<std::string, std::string> toFields(const InputSource& source)
{
    std::map<std::string, std::string> fields = allFields(source);
    const std::map<std::string, std::string> defaults = allFields({});
    std::erase_if(fields, [&](const auto& field) { return defaults.at(field.first) == field.second; });
    return fields;
}

InputSource inputSourceFromFields(const std::map<std::string, std::string>& fields)
{
    std::map<std::string, std::string> all = fields;
    all.merge(allFields({}));
    const auto count = [&](const char* field) {
        const std::optional<int64_t> number = parseIndex<int64_t>(all[field]);
        require(number.has_value(), "{} is not a count for an input's {}", quotedName(all[field]), field);
        return *number;
    };
    InputSource source{.path = all["path"],
                       .key = all["key"],
                       .text = all["text"],
                       .sampleRate = count("sample_rate"),
                       .hop = count("hop"),
                       .frontEnd = all["front_end"],
                       .frontEndHop = count("front_end_hop"),
                       .start = count("start")};
    if (!all["shape"].empty()) {
        source.shape = parseShape(all["shape"]);
    }
    forEachChoice(source, [&]<class T>(const char* field, T& value, std::span<const std::string_view> names) {
        const auto found = std::ranges::find(names, all[field]);
        require(found != names.end(), "{} is not a choice for an input's {}", quotedName(all[field]), field);
        value = static_cast<T>(found - names.begin());
    });
    return source;
}

void PreparedInputs::set(size_t position, PreparedInput input)
{
    values[position] = std::move(input.value);
    reals[position] = std::move(input.real);
    clippedShares[position] = input.clippedShare;
    noticesByInput[position] = std::move(input.notices);
}

int64_t framesIn(const Shape& given, const Shape& stored)
{
    const bool batched = given.rank() == stored.rank() && !stored.empty() && stored[0] == 1;
    const bool stacked = given.rank() == stored.rank() + 1;
    return (batched || stacked) && given[0] > 1 && given.count(1, given.rank()) == stored.count() ? given[0] : 0;
}

Shape parseShape(std::string_view text)
{
    Shape shape;
    if (trimmed(text) == "scalar") {
        return shape;
    }
    for (size_t at = 0; (at = text.find_first_not_of("[](), xX×", at)) != std::string_view::npos;) {
        int32_t extent = 0;
        const auto [end, error] = std::from_chars(text.begin() + at, text.end(), extent);
        require(error == std::errc() && extent >= 0, "{} is not a shape: write extents such as 1x224x224x3",
                quotedName(text));
        require(shape.rank() < limits::kRank, "a shape has at most {} extents", limits::kRank);
        shape.push_back(extent);
        at = end - text.begin();
    }
    return shape;
}

} // namespace tensorstep
