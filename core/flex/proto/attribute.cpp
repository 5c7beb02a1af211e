#include "core/flex/proto/attribute.h"

#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/flex/proto/wire.h"
#include "core/runtime/elements.h"

namespace tensorstep {
namespace {

using namespace flex;
using Item = Attribute::Item;

/// Functions carry attributes of their own.
constexpr int kMaxNesting = 16;
constexpr size_t kShownElements = 16;

/// The field numbers that AttrValue and its ListValue share.
enum Field : uint32_t { List = 1, Text, Integer, Real, Flag, Type, ShapeField, TensorField };
constexpr uint32_t kListedFunction = 9;
constexpr uint32_t kPlaceholder = 9;
constexpr uint32_t kFunction = 10;

Attribute decodeEntry(std::string_view entry, int depth);

PartialShape decodeShape(std::string_view message)
{
    PartialShape shape{.rankIsKnown = integerIn(message, 3) == 0};
    forEachBytes(message, 2, [&](std::string_view dimension) { shape.extents.push_back(integerIn(dimension, 1)); });
    return shape;
}

/// The first elements of a TensorProto's `tensor_content`.
void appendContent(std::vector<std::string>& elements, TfType type, std::string_view content)
{
    const std::optional<DataType> storage = storageOf(type);
    if (!storage || !isNumeric(*storage)) {
        return;
    }
    const int64_t count = std::min<int64_t>(std::ssize(content) * 8 / bitsOf(*storage), kShownElements + 1);
    const Tensor values = Tensor::copyOf(*storage, {count}, asBytes(content));
    for (int64_t i = 0; i < count; ++i) {
        elements.push_back(elementText(values, i));
    }
}

AttributeSummary summarizeTensor(std::string_view message)
{
    const auto type = static_cast<TfType>(integerIn(message, 1));
    std::vector<std::string> elements;
    const auto append = [&](const auto& values) {
        for (auto value = values.begin(); value != values.end() && elements.size() <= kShownElements; ++value) {
            elements.push_back(fmt::format("{}", *value));
        }
    };
    forEachField(message, [&](uint32_t field, protozero::pbf_reader& reader) {
        switch (field) {
        case bytesField(4): appendContent(elements, type, readBytes(reader)); break;
        case bytesField(5): append(reader.get_packed_float()); break;
        case bytesField(6): append(reader.get_packed_double()); break;
        case bytesField(8): elements.push_back(toString(Item(std::string(readBytes(reader))))); break;
        case bytesField(7):
        case bytesField(10):
        case bytesField(11): append(reader.get_packed_int64()); break;
        case bytesField(16):
        case bytesField(17): append(reader.get_packed_uint64()); break;
        default: return false;
        }
        return true;
    });
    if (elements.size() > kShownElements) {
        elements.resize(kShownElements);
        elements.emplace_back("…");
    }
    return {fmt::format("tensor {} {}{}", toString(type), toString(decodeShape(bytesIn(message, 2))),
                        elements.empty() ? "" : " {" + listText(elements) + "}")};
}

AttributeSummary summarizeFunction(std::string_view message, int depth)
{
    require(depth < kMaxNesting, "its function attributes nest deeper than {}", kMaxNesting);
    std::vector<std::string> arguments;
    forEachBytes(message, 2, [&](std::string_view entry) {
        const Attribute attribute = decodeEntry(entry, depth + 1);
        arguments.push_back(printable(attribute.name) + ": " + toString(attribute));
    });
    return {fmt::format("function {}({})", printable(bytesIn(message, 1)), listText(arguments))};
}

std::optional<Item> readItem(uint32_t field, protozero::pbf_reader& reader)
{
    switch (field) {
    case bytesField(Text): return std::string(readBytes(reader));
    case varintField(Integer): return reader.get_int64();
    case floatField(Real): return reader.get_float();
    case varintField(Flag): return reader.get_int64() != 0;
    case varintField(Type): return static_cast<TfType>(reader.get_int32());
    case bytesField(ShapeField): return decodeShape(readBytes(reader));
    case bytesField(TensorField): return summarizeTensor(readBytes(reader));
    default: return std::nullopt;
    }
}

std::vector<Item> decodeList(std::string_view message, int depth)
{
    std::vector<Item> items;
    const auto append = [&]<class T>(std::type_identity<T>, const auto& packed) {
        for (const auto value : packed) {
            items.emplace_back(static_cast<T>(value));
        }
    };
    forEachField(message, [&](uint32_t field, protozero::pbf_reader& reader) {
        switch (field) {
        case bytesField(Integer): append(std::type_identity<int64_t>(), reader.get_packed_int64()); return true;
        case bytesField(Real): append(std::type_identity<float>(), reader.get_packed_float()); return true;
        case bytesField(Flag): append(std::type_identity<bool>(), reader.get_packed_int64()); return true;
        case bytesField(Type): append(std::type_identity<TfType>(), reader.get_packed_int32()); return true;
        case bytesField(kListedFunction): items.emplace_back(summarizeFunction(readBytes(reader), depth)); return true;
        default: break;
        }
        std::optional<Item> item = readItem(field, reader);
        if (item) {
            items.push_back(*item);
        }
        return item.has_value();
    });
    return items;
}

Attribute decodeEntry(std::string_view entry, int depth)
{
    Attribute attribute{.name = std::string(bytesIn(entry, 1)), .encoded = std::string(bytesIn(entry, 2))};
    forEachField(attribute.encoded, [&](uint32_t field, protozero::pbf_reader& reader) {
        if (field == bytesField(List)) {
            attribute.items = decodeList(readBytes(reader), depth);
        } else if (field == bytesField(kPlaceholder)) {
            attribute.items = {AttributeSummary{"placeholder " + quotedName(readBytes(reader))}};
        } else if (field == bytesField(kFunction)) {
            attribute.items = {summarizeFunction(readBytes(reader), depth)};
        } else if (const std::optional<Item> item = readItem(field, reader)) {
            attribute.items = {*item};
        } else {
            return false;
        }
        attribute.isList = field == bytesField(List);
        return true;
    });
    return attribute;
}

struct ItemText {
    std::string operator()(const std::string& text) const { return '"' + printable(text) + '"'; }
    std::string operator()(TfType type) const { return toString(type); }
    std::string operator()(const PartialShape& shape) const { return toString(shape); }
    std::string operator()(const AttributeSummary& summary) const { return summary.text; }
    std::string operator()(const auto& number) const { return fmt::format("{}", number); }
};

} // namespace

std::string toString(const PartialShape& shape)
{
    std::vector<std::string> extents;
    extents.reserve(shape.extents.size());
    for (const int64_t extent : shape.extents) {
        extents.push_back(extent < 0 ? "?" : std::to_string(extent));
    }
    return shape.rankIsKnown ? "[" + listText(extents) + "]" : "unknown";
}

std::string toString(const Attribute::Item& item)
{
    return std::visit(ItemText(), item);
}

std::string toString(const Attribute& attribute)
{
    std::vector<std::string> items;
    items.reserve(attribute.items.size());
    for (const Item& item : attribute.items) {
        items.push_back(toString(item));
    }
    if (attribute.isList) {
        return "[" + listText(items) + "]";
    }
    return items.empty() ? "no value" : items[0];
}

Attribute decodeAttributeEntry(std::string_view entry)
{
    return decodeEntry(entry, 0);
}

} // namespace tensorstep
