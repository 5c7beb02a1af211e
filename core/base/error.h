#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace tensorstep {

/// A problem with the user's file or input. The message names the culprit and the cause, and may quote untrusted names.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Unwinds work that was asked to stop. Not an Error, so that no handler reports it as one.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

[[noreturn]] void throwError(fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> format, const Args&... arguments)
{
    throwError(format, fmt::make_format_args(arguments...));
}

/// Checks input, in release builds too. `assert` is for our own bugs.
template <class... Args>
void require(bool condition, fmt::format_string<const Args&...> format, const Args&... arguments)
{
    if (!condition) [[unlikely]] {
        throwError(format, fmt::make_format_args(arguments...));
    }
}

/// Base of the `fmt::formatter` of every type that has a `toString`.
template <class T>
struct ToStringFormatter {
    constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
    auto format(const T& value, fmt::format_context& context) const
    {
        return fmt::format_to(context.out(), "{}", toString(value));
    }
};

} // namespace tensorstep
