#pragma once

#include <fmt/core.h>

#include <filesystem>

namespace tensorstep {

/// Every file and folder is named by one. Only POSIX turns it into a std::string unasked, so write `string()`.
using Path = std::filesystem::path;

} // namespace tensorstep

/// Without the quotes of its stream operator.
template <>
struct fmt::formatter<tensorstep::Path> {
    static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
    static auto format(const tensorstep::Path& path, fmt::format_context& context)
    {
        return fmt::format_to(context.out(), "{}", path.string());
    }
};
