#pragma once

#include "core/runtime/registration.h"

#include <functional>
#include <optional>
#include <vector>

namespace tensorstep {

/// Finds what runs each node. Never fails: what no provider runs gets a null registration that knows why.
class Resolver {
public:
    /// Returns nothing for a node that is not its concern, and `declined(reason)` for one that is but cannot be run.
    /// The resolver fills in `code` and `support.stock`.
    using Provider = std::function<std::optional<Registration>(const Model&, NodeId)>;

    /// Earlier providers win.
    void add(Provider provider) { providers_.push_back(std::move(provider)); }
    Registration resolve(const Model& model, NodeId id) const;

    static Registration declined(std::string reason);

private:
    std::vector<Provider> providers_;
};

StockKind stockKindOf(const OperatorCode& code);

/// Every node's support, by subgraph and node.
using SupportTable = std::vector<std::vector<Support>>;

} // namespace tensorstep
