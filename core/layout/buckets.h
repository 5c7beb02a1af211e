#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace tensorstep::layout {

/// The numbers 0 to count - 1 sorted into buckets, in two flat arrays: the arcs of each vertex, the nodes of each box.
class Buckets {
public:
    Buckets() = default;

    /// `bucketOf(item)` is negative for an item to leave out.
    template <class BucketOf>
    Buckets(size_t buckets, size_t count, BucketOf bucketOf) : starts_(buckets + 1)
    {
        for (int item = 0; item < static_cast<int>(count); ++item) {
            if (const int bucket = bucketOf(item); bucket >= 0) {
                ++starts_[bucket + 1];
            }
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        items_.resize(starts_.back());
        std::vector<int> next = starts_;
        for (int item = 0; item < static_cast<int>(count); ++item) {
            if (const int bucket = bucketOf(item); bucket >= 0) {
                items_[next[bucket]++] = item;
            }
        }
    }

    int size() const { return static_cast<int>(starts_.size()) - 1; }
    std::span<const int> operator[](int bucket) const { return joined(bucket, bucket); }
    std::span<int> operator[](int bucket)
    {
        return {items_.data() + starts_[bucket], items_.data() + starts_[bucket + 1]};
    }
    /// The items of buckets `first` to `last`, both included.
    std::span<const int> joined(int first, int last) const
    {
        return {items_.data() + starts_[first], items_.data() + starts_[last + 1]};
    }

private:
    std::vector<int> starts_ = {0};
    std::vector<int> items_;
};

} // namespace tensorstep::layout
