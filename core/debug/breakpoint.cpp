#include "core/debug/breakpoint.h"

#include "core/base/text.h"

namespace tensorstep {

std::string describe(const Breakpoint& breakpoint, const Model& model)
{
    if (breakpoint.stopsAtStart()) {
        return fmt::format("the start of invocation {}", *breakpoint.invocation);
    }
    std::string text = "any node";
    if (breakpoint.tensor) {
        text = "a write to " + describe(breakpoint.tensor->tensor, model.at(*breakpoint.tensor));
    } else if (breakpoint.node) {
        text = describe(*breakpoint.node, model.codeOf(*breakpoint.node));
    } else if (!breakpoint.op.empty()) {
        text = "any " + printable(breakpoint.op);
    }
    if (!breakpoint.condition.empty()) {
        text += " when " + printable(breakpoint.condition);
    }
    if (breakpoint.invocation) {
        text += fmt::format(" in invocation {}", *breakpoint.invocation);
    }
    return breakpoint.hitCount > 1 ? fmt::format("{}, from hit {}", text, breakpoint.hitCount) : text;
}

} // namespace tensorstep
