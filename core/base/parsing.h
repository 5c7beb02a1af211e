#pragma once

// Reading what people type, the same way in every locale.

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace tensorstep {

/// Empty unless all of `digits` is a decimal number that is not negative and fits `T`.
template <class T = int>
std::optional<T> parseIndex(std::string_view digits)
{
    T index = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), index);
    return error == std::errc() && end == digits.end() && index >= 0 ? std::optional(index) : std::nullopt;
}

/// Changes only ASCII letters, so UTF-8 stays valid.
constexpr char lowerCase(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline std::string lowerCase(std::string_view text)
{
    std::string lower(text);
    for (char& letter : lower) {
        letter = lowerCase(letter);
    }
    return lower;
}

} // namespace tensorstep
