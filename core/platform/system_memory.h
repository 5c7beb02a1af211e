#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorstep {

int64_t physicalMemoryBytes();

/// Null when there is no room. `std::free` releases it.
void* allocateAligned(size_t alignment, int64_t bytes);

} // namespace tensorstep
