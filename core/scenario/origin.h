#pragma once

#include "core/runtime/state.h"

#include <memory>
#include <mutex>

namespace tensorstep {

/// An output that is kept for a later input.
struct FedValue {
    TensorId output;
    Tensor value;
    bool dependsOnSupplied = false;
};

/// All that an invocation inherits from those before it.
struct Origin {
    int64_t invocation = 0;
    std::shared_ptr<const State> state = {};
    bool stateDependsOnSupplied = false;
    /// By the name that a Feed source gives.
    std::map<std::string, FedValue> fed = {};
};

/// Origins spread evenly over a scenario, so that any invocation is one of them and a short replay away. Thread-safe.
class OriginCache {
public:
    explicit OriginCache(int64_t mostBytes) : mostBytes_(mostBytes) {}

    void add(const Origin& origin);
    /// Takes those of another cache up to and with an invocation.
    void addFrom(const OriginCache& other, int64_t lastInvocation);
    Origin atOrBefore(int64_t invocation) const;

private:
    int64_t mostBytes_;
    mutable std::mutex mutex_;
    std::map<int64_t, Origin> origins_{{0, Origin()}};
};

} // namespace tensorstep
