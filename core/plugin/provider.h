#pragma once

#include "core/runtime/resolver.h"

#include <string>
#include <vector>

namespace tensorstep {

/// "LIB" or "LIB:OP=SYMBOL", taken apart.
struct PluginChoice {
    std::string path;
    /// Both empty, or the operator that this function provides whatever its name.
    std::string op;
    std::string symbol;

    static PluginChoice parse(const std::string& text);
};

/// Loads the libraries afresh, so a rebuilt one takes effect; each stays loaded while a registration uses it.
/// Explicit choices win, then earlier libraries. Throws an Error that says why one cannot be loaded.
Resolver::Provider pluginProvider(const std::vector<std::string>& choices);

} // namespace tensorstep
