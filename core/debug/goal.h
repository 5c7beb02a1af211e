#pragma once

#include "core/debug/breakpoint.h"

namespace tensorstep {

/// How far to run. Breakpoints, null registrations and failures stop any run earlier.
struct Goal {
    enum class Kind : uint8_t { End, EndOfInvocation, StepInto, StepOver, StepOut, FlexOrNull };

    Kind kind = Kind::End;
    /// A breakpoint for this run only.
    std::optional<Breakpoint> until;
    /// Whether the user's breakpoints count; not when they ask to be taken to one particular place.
    bool useBreakpoints = true;

    static Goal before(NodeId node) { return {.until = Breakpoint{.node = node}}; }
    static Goal when(std::string condition) { return {.until = Breakpoint{.condition = std::move(condition)}}; }
};

} // namespace tensorstep
