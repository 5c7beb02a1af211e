#pragma once

#include "core/base/cancel.h"
#include "core/base/path.h"
#include "core/runtime/resolver.h"

#include <string>
#include <vector>

namespace tensorstep {

/// "LIB" or "LIB:OP=SYMBOL", taken apart.
struct PluginChoice {
    Path path;
    /// Both empty, or the operator that this function provides whatever its name.
    std::string op = {};
    std::string symbol = {};

    /// A relative LIB is taken from `folder`.
    static PluginChoice parse(const std::string& text, const Path& folder = {});
    bool operator==(const PluginChoice&) const = default;
};

std::string toString(const PluginChoice& choice);
std::string toString(const std::vector<PluginChoice>& choices);

/// Reads the libraries afresh, and keeps running that code whatever happens to the files. Explicit choices win, then
/// earlier libraries. Throws an Error that says why one cannot be loaded; `cancel` ends only this first loading.
/// Thread-safe: each interpreter gets a process of its own for each library. A timeout of 0 is none.
Resolver::Provider pluginProvider(const std::vector<PluginChoice>& choices, double timeoutSeconds,
                                  const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
