#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace tensorstep {

/// Numbers the resources of a model. Interpreters that share one can take over each other's state. Thread-safe.
class ResourceNames {
public:
    int32_t idOf(const std::string& name)
    {
        const std::scoped_lock lock(mutex_);
        const auto id = static_cast<int32_t>(std::ranges::find(names_, name) - names_.begin());
        if (id == std::ssize(names_)) {
            names_.push_back(name);
        }
        return id;
    }

    /// Empty for an id that was not given out.
    std::string nameOf(int32_t id) const
    {
        const std::scoped_lock lock(mutex_);
        return id >= 0 && id < std::ssize(names_) ? names_[id] : std::string();
    }

private:
    mutable std::mutex mutex_;
    std::vector<std::string> names_;
};

} // namespace tensorstep
