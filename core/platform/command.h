#pragma once

#include "core/base/cancel.h"
#include "core/platform/child_process.h"

#include <chrono>

namespace tensorstep {

struct CommandResult {
    /// Nothing when it ran out of time.
    std::optional<ChildEnding> ending;
    /// The end of what it wrote to its standard output and error. Untrusted bytes.
    std::string output;
    std::chrono::duration<double> duration{};
};

/// Runs a program, without a shell, and then ends all that it has started. Throws an Error if it cannot be started.
CommandResult runCommand(const std::vector<std::string>& words, std::chrono::duration<double> limit,
                         const CancelFlag& cancel);

} // namespace tensorstep
