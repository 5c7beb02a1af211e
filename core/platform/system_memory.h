#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorstep {

int64_t physicalMemoryBytes();

/// Null when there is no room. The alignment is at most a page's.
void* allocateAligned(size_t alignment, int64_t bytes);
/// A large block goes back to the system at once.
void freeAligned(void* block, int64_t bytes);

} // namespace tensorstep
