#pragma once

#include "core/base/shape.h"

#include <cstddef>

/// The small allocations that every Tensor makes, kept for the next one. Beginning an invocation frees them by the
/// thousand, and in a graph of small nodes the C library took longer to sort them out than the kernels took to run.
/// Thread-safe.
namespace tensorstep::spare_parts {

constexpr size_t kBlockBytes = 128;

void* takeBlock();
void giveBlock(void* block);

/// `shape` in spare storage, if there is some. The short-lived original is cheap to free.
Shape keep(Shape shape);
void giveShape(Shape shape);

/// For std::allocate_shared.
template <class T>
struct Allocator {
    using value_type = T;

    Allocator() = default;
    template <class Other>
    explicit Allocator(const Allocator<Other>& /*other*/)
    {}

    T* allocate(size_t /*one*/)
    {
        static_assert(sizeof(T) <= kBlockBytes);
        return static_cast<T*>(takeBlock());
    }
    void deallocate(T* block, size_t /*one*/) { giveBlock(block); }
    bool operator==(const Allocator&) const = default;
};

} // namespace tensorstep::spare_parts
