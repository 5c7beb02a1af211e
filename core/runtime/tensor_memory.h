#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

/// Where tensor values live. Freed blocks are reused, so a second run touches no new pages. Thread-safe.
namespace tensorstep::tensor_memory {

constexpr size_t kAlignment = 64;

/// The bytes of the tensors that one run has made and that are still alive, wherever they went.
using Account = std::atomic<int64_t>;

/// While one lives, the tensors that its thread makes are counted in the account.
class Charging {
public:
    explicit Charging(const std::shared_ptr<Account>& account);
    ~Charging();
    Charging(const Charging&) = delete;
    Charging& operator=(const Charging&) = delete;

    /// Adds to this thread's account and returns it; null when there is none.
    static std::shared_ptr<Account> charge(int64_t bytes);

private:
    const std::shared_ptr<Account>* outer_;
};

/// Fails with a clear message past the limit for one tensor, or when the machine has no more memory.
void* allocate(int64_t bytes);
void release(void* block, int64_t bytes);
/// Bytes held by all computed tensors of the process. Constants in the mapped file do not count.
int64_t liveBytes();
/// Replaces the limit on `liveBytes`, which starts at three quarters of the memory, and returns the earlier one.
int64_t exchangeTotalLimit(int64_t bytes);

} // namespace tensorstep::tensor_memory
