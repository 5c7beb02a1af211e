#pragma once

#include "app/cli/parser.h"
#include "core/targets/target.h"

namespace tensorstep::app {

/// --target.
struct TargetArgument {
    std::string text;

    void declare(Parser& parser);
    /// Throws a UsageError for a name or release that there is not.
    Target resolve(Target ifAbsent = Target::LiteRt) const;
};

} // namespace tensorstep::app
