#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace tensorstep {

/// "a, b, c", from the text of each item.
template <class Items, class ToText = std::identity>
std::string listText(const Items& items, ToText toText = {}, std::string_view separator = ", ")
{
    std::string text;
    std::string_view gap;
    for (const auto& item : items) {
        text.append(gap).append(std::invoke(toText, item));
        gap = separator;
    }
    return text;
}

/// The first `most` of contiguous items, or all if there are fewer.
template <class Items>
auto atMost(size_t most, const Items& items)
{
    return std::span(items.data(), items.size() < most ? items.size() : most);
}

/// "a, b, …": like `listText`, leaving out the items after the first `most`.
template <class Items, class ToText>
std::string shortListText(const Items& items, size_t most, ToText toText)
{
    return listText(atMost(most, items), toText) + (items.size() > most ? ", …" : "");
}

} // namespace tensorstep
