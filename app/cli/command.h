#pragma once

#include "app/cli/parser.h"
#include "core/base/error.h"

#include <memory>
#include <string>
#include <vector>

namespace tensorstep::app {

enum class ExitCode : uint8_t { Done = 0, Failed = 1, WrongUsage = 2, NullRegistration = 3, Stopped = 4 };

/// Arguments that make no sense, alone or together. Any other Error exits with `Failed`.
class UsageError : public Error {
public:
    using Error::Error;
};

struct CommandHelp {
    std::string name;
    std::string summary;
    /// Whole command lines.
    std::vector<std::string> examples;
};

class Command {
public:
    virtual ~Command() = default;

    virtual CommandHelp help() const = 0;
    virtual void declare(Parser& parser) = 0;
    virtual ExitCode run() = 0;
};

/// Parses the arguments, runs the subcommand that they name or else `fallback`, and reports any failure.
ExitCode dispatch(int argc, char** argv, const std::vector<std::unique_ptr<Command>>& commands, Command* fallback);

/// A message on standard error, made safe for a terminal.
void printNotice(const std::string& message);

} // namespace tensorstep::app
