#pragma once

#include <cstddef>
#include <cstdint>

/// Where tensor values live. Freed blocks are reused, so a second run touches no new pages. Thread-safe.
namespace tensorstep::tensor_memory {

constexpr size_t kAlignment = 64;

/// Fails with a clear message past the limit for one tensor, or when the machine has no more memory.
void* allocate(int64_t bytes);
void release(void* block, int64_t bytes);
/// Bytes held by all computed tensors of the process. Constants in the mapped file do not count.
int64_t liveBytes();
/// Replaces the limit on `liveBytes`, which starts at three quarters of the memory, and returns the earlier one.
int64_t exchangeTotalLimit(int64_t bytes);

} // namespace tensorstep::tensor_memory
