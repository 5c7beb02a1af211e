#pragma once

#include "core/base/bytes.h"
#include "core/flex/proto/attribute.h"

#include <optional>

namespace tensorstep {

/// The TensorFlow operator inside a Flex node. Its strings are untrusted bytes.
struct NodeDef {
    std::string op;
    /// Sorted by name, each once. Those at their default may be absent.
    std::vector<Attribute> attributes;

    const Attribute* find(std::string_view name) const;

    /// `T` is one of Attribute::Item. Fails on another kind of value, and on an absent attribute without a `fallback`.
    template <class T>
    T get(std::string_view name, const std::optional<T>& fallback = std::nullopt) const
    {
        return fallback && find(name) == nullptr ? *fallback : std::get<T>(itemLike(name, T{}));
    }

    std::vector<int64_t> integers(std::string_view name) const;

private:
    const Attribute& required(std::string_view name) const;
    const Attribute::Item& itemLike(std::string_view name, const Attribute::Item& example) const;
};

/// Reads a Flex node's custom options. Throws an Error that says how they are damaged.
NodeDef decodeNodeDef(ByteSpan customOptions);

/// "the NodeDef of Cast is missing the attributes SrcT and DstT"
std::string lacksAttributes(const NodeDef& def, const std::vector<std::string>& names);

} // namespace tensorstep
