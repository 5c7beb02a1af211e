#pragma once

#include "app/cli/command.h"

namespace tensorstep::app {

/// For parsing an argument: an Error of `action` becomes a UsageError.
template <class Action>
auto asUsage(const Action& action)
{
    try {
        return action();
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
}

} // namespace tensorstep::app
