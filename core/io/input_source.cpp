#include "core/io/input_source.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/io/text_encoding.h"

#include <charconv>

namespace tensorstep {
namespace {

constexpr std::array<std::string_view, 5> kKindNames{"random", "zeros", "ones", "file", "text"};
constexpr std::array<std::string_view, 2> kFlagNames{"false", "true"};

/// Calls `visit(field name, value, the names of its choices)` for each field that is a choice.
template <class Source, class Visit>
void forEachChoice(Source& source, const Visit& visit)
{
    visit("kind", source.kind, kKindNames);
    visit("resize", source.image.resize, kImageResizeNames);
    visit("layout", source.image.layout, kImageLayoutNames);
    visit("colors", source.image.colors, kImageColorsNames);
    visit("normalization", source.image.normalization, kImageNormalizationNames);
    visit("exif_rotation", source.image.exifRotation, kFlagNames);
    visit("stored_numbers", source.storedNumbers, kFlagNames);
}

std::map<std::string, std::string> allFields(const InputSource& source)
{
    std::map<std::string, std::string> fields{{"path", source.path},
                                              {"key", source.key},
                                              {"text", source.text},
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
    InputSource source{.path = all["path"], .key = all["key"], .text = all["text"]};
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
