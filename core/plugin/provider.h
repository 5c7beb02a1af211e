#pragma once

#include "core/base/cancel.h"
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

/// Reads the libraries afresh, and keeps running that code whatever happens to the files. Explicit choices win, then
/// earlier libraries. Throws an Error that says why one cannot be loaded; `cancel` ends only this first loading.
/// Thread-safe: each interpreter gets a process of its own for each library. A timeout of 0 is none.
Resolver::Provider pluginProvider(const std::vector<std::string>& choices, double timeoutSeconds,
                                  const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
