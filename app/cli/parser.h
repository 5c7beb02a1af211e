#pragma once

#include "core/base/path.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): CLI11's own namespace
namespace CLI {
class App;
}

namespace tensorstep::app {

/// Declares a command's arguments. Hides CLI11, which takes ten seconds to compile, from the command files.
/// A name without dashes is positional. The help shows a target's initial value as its default.
class Parser {
public:
    explicit Parser(CLI::App& command) : command_(&command) {}

    void required(const std::string& name, const std::string& valueName, std::string& target, const std::string& help);
    void flag(const std::string& name, bool& target, const std::string& help);
    void option(const std::string& name, const std::string& valueName, std::string& target, const std::string& help);
    void required(const std::string& name, const std::string& valueName, Path& target, const std::string& help);
    void option(const std::string& name, const std::string& valueName, Path& target, const std::string& help);
    /// One value each time that it is given.
    void repeated(const std::string& name, const std::string& valueName, std::vector<std::string>& target,
                  const std::string& help);
    void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                const std::string& help);
    void integer(const std::string& name, std::optional<int64_t>& target, int64_t min, int64_t max,
                 const std::string& help);
    void real(const std::string& name, const std::string& valueName, std::optional<double>& target,
              const std::string& help);

private:
    CLI::App* command_;
};

} // namespace tensorstep::app
