#include "core/scenario/origin.h"

namespace tensorstep {
namespace {

constexpr int64_t kMostOrigins = 2048;

int64_t bytesOf(const Origin& origin)
{
    int64_t bytes = 1;
    for (const auto& [name, fed] : origin.fed) {
        bytes += std::ssize(fed.value.bytes());
    }
    if (origin.state) {
        for (const auto& [key, entry] : *origin.state) {
            for (const Tensor& value : entry.tensors) {
                bytes += std::ssize(value.bytes());
            }
        }
    }
    return bytes;
}

} // namespace

void OriginCache::add(const Origin& origin)
{
    const int64_t most = std::clamp<int64_t>(mostBytes_ / bytesOf(origin), 2, kMostOrigins);
    const std::scoped_lock lock(mutex_);
    origins_.emplace(origin.invocation, origin);
    while (std::ssize(origins_) > most) {
        // The first and the last stay. Of the others, the one goes that leaves the smallest gap.
        const auto gapAt = [](auto place) { return std::next(place)->first - std::prev(place)->first; };
        auto least = std::next(origins_.begin());
        for (auto place = least; std::next(place) != origins_.end(); ++place) {
            least = gapAt(place) < gapAt(least) ? place : least;
        }
        origins_.erase(least);
    }
}

void OriginCache::addFrom(const OriginCache& other, int64_t lastInvocation)
{
    const std::scoped_lock lock(mutex_, other.mutex_);
    origins_.insert(other.origins_.begin(), other.origins_.upper_bound(lastInvocation));
}

Origin OriginCache::atOrBefore(int64_t invocation) const
{
    const std::scoped_lock lock(mutex_);
    return std::prev(origins_.upper_bound(invocation))->second;
}

} // namespace tensorstep
