#include "core/flex/proto/node_def.h"

#include "core/base/text.h"
#include "core/flex/proto/wire.h"
#include "core/model/flexbuffer.h"

#include <algorithm>
#include <array>
#include <map>

namespace tensorstep {
namespace {

const char* kindOf(const Attribute::Item& item)
{
    constexpr std::array kKinds{"a string", "an integer", "a float", "a boolean", "a type", "a shape", "a tensor"};
    return kKinds[item.index()];
}

NodeDef parse(std::string_view message)
{
    constexpr uint32_t kOp = 2;
    constexpr uint32_t kAttribute = 5;
    std::map<std::string, Attribute> byName;
    flex::forEachBytes(message, kAttribute, [&](std::string_view entry) {
        const Attribute attribute = decodeAttributeEntry(entry);
        byName[attribute.name] = attribute;
    });
    NodeDef def{.op = std::string(flex::bytesIn(message, kOp))};
    for (auto& [name, attribute] : byName) {
        def.attributes.push_back(std::move(attribute));
    }
    return def;
}

} // namespace

const Attribute* NodeDef::find(std::string_view name) const
{
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    return found != attributes.end() ? &*found : nullptr;
}

const Attribute& NodeDef::required(std::string_view name) const
{
    const Attribute* attribute = find(name);
    if (attribute == nullptr) {
        throw Error(lacksAttributes(*this, {std::string(name)}));
    }
    return *attribute;
}

const Attribute::Item& NodeDef::itemLike(std::string_view name, const Attribute::Item& example) const
{
    const Attribute& attribute = required(name);
    if (attribute.isList || attribute.items.empty() || attribute.items[0].index() != example.index()) {
        fail("attribute {} is {}, expected {}", name, toString(attribute), kindOf(example));
    }
    return attribute.items[0];
}

std::vector<int64_t> NodeDef::integers(std::string_view name) const
{
    const Attribute& attribute = required(name);
    std::vector<int64_t> values;
    for (const Attribute::Item& item : attribute.items) {
        if (!attribute.isList || !std::holds_alternative<int64_t>(item)) {
            fail("attribute {} is {}, expected a list of integers", name, toString(attribute));
        }
        values.push_back(std::get<int64_t>(item));
    }
    return values;
}

NodeDef decodeNodeDef(ByteSpan customOptions)
{
    require(!customOptions.empty(), "the NodeDef is missing: the node has no custom options");
    const std::optional<std::vector<std::string_view>> strings = decodeFlexBufferStrings(customOptions);
    require(strings && strings->size() >= 2,
            "the NodeDef is damaged: the custom options are not a FlexBuffer vector of two strings");
    try {
        NodeDef def = parse((*strings)[1]);
        // The delegate takes the name from the FlexBuffer, and hand-built NodeDefs leave theirs out.
        if (!(*strings)[0].empty()) {
            def.op = (*strings)[0];
        }
        require(!def.op.empty(), "it names no operator");
        return def;
    } catch (const protozero::end_of_buffer_exception&) {
        fail("the NodeDef is damaged: a field runs past its end");
    } catch (const protozero::exception&) {
        fail("the NodeDef is damaged: it is not a protocol buffer");
    } catch (const Error& error) {
        fail("the NodeDef is damaged: {}", error.what());
    }
}

std::string lacksAttributes(const NodeDef& def, const std::vector<std::string>& names)
{
    std::string list;
    for (size_t i = 0; i < names.size(); ++i) {
        list += (i == 0 ? "" : i + 1 == names.size() ? " and " : ", ") + printable(names[i]);
    }
    return fmt::format("the NodeDef of {} is missing the attribute{} {}", printable(def.op),
                       names.size() == 1 ? "" : "s", list);
}

} // namespace tensorstep
