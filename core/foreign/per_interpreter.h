#pragma once

#include "core/runtime/node.h"

#include <map>
#include <memory>
#include <mutex>

namespace tensorstep::foreign {

/// One `T` for each interpreter, which lives while that interpreter's nodes hold it. Thread-safe.
template <class T>
class PerInterpreter {
public:
    /// The arguments make a new one.
    template <class... Arguments>
    std::shared_ptr<T> of(const Node& node, const Arguments&... arguments)
    {
        const std::scoped_lock lock(mutex_);
        std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
        std::shared_ptr<T> value = known_[&node].lock();
        if (!value) {
            known_[&node] = value = std::make_shared<T>(arguments...);
        }
        return value;
    }

private:
    std::mutex mutex_;
    /// An interpreter presents all its nodes through one Node, whose address therefore stands for it.
    std::map<const Node*, std::weak_ptr<T>> known_;
};

} // namespace tensorstep::foreign
