#include "core/runtime/tensor_memory.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/platform/system_memory.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tensorstep::tensor_memory {
namespace {

#ifdef __SANITIZE_ADDRESS__
// A reused block would hide a use after free.
constexpr int64_t kPoolBytes = 0;
#else
constexpr int64_t kPoolBytes = int64_t{256} << 20;
#endif
/// How far idle blocks may raise the process's peak above that of its tensors.
constexpr int64_t kIdleBytesAtPeak = int64_t{32} << 20;

class Pool {
public:
    /// Null if the caller has to allocate.
    void* take(int64_t bytes)
    {
        const std::scoped_lock lock(mutex_);
        const int64_t needed = liveBytes() + bytes;
        peakBytes_ = std::max(peakBytes_, needed);
        const auto found = blocks_.find(bytes);
        if (found == blocks_.end() || found->second.empty()) {
            if (needed + pooledBytes_ > peakBytes_ + kIdleBytesAtPeak) {
                freeAll();
            }
            return nullptr;
        }
        void* block = found->second.back();
        found->second.pop_back();
        pooledBytes_ -= bytes;
        return block;
    }

    void give(void* block, int64_t bytes)
    {
        if (bytes > kPoolBytes / 4) {
            freeAligned(block, bytes);
            return;
        }
        const std::scoped_lock lock(mutex_);
        // Starting afresh keeps sizes that an earlier model used from filling the pool for good.
        if (pooledBytes_ + bytes > kPoolBytes) {
            freeAll();
        }
        blocks_[bytes].push_back(block);
        pooledBytes_ += bytes;
    }

    void clear()
    {
        const std::scoped_lock lock(mutex_);
        freeAll();
    }

private:
    void freeAll()
    {
        for (const auto& [bytes, blocks] : std::exchange(blocks_, {})) {
            for (void* block : blocks) {
                freeAligned(block, bytes);
            }
        }
        pooledBytes_ = 0;
    }

    std::mutex mutex_;
    std::unordered_map<int64_t, std::vector<void*>> blocks_;
    int64_t pooledBytes_ = 0;
    int64_t peakBytes_ = 0;
};

Pool& pool()
{
    // Never destroyed: tensors held by statics are released after it otherwise.
    static auto* instance = new Pool;
    return *instance;
}

std::atomic<int64_t> live = 0;

/// Linux grants more than it has and kills the process later, so refuse before that.
std::atomic<int64_t>& totalLimit()
{
    static std::atomic<int64_t> limit = physicalMemoryBytes() / 4 * 3;
    return limit;
}

thread_local const std::shared_ptr<Account>* charged = nullptr;

} // namespace

Charging::Charging(const std::shared_ptr<Account>& account) : outer_(std::exchange(charged, &account)) {}

Charging::~Charging()
{
    charged = outer_;
}

std::shared_ptr<Account> Charging::charge(int64_t bytes)
{
    if (charged == nullptr) {
        return nullptr;
    }
    (*charged)->fetch_add(bytes, std::memory_order_relaxed);
    return *charged;
}

void* allocate(int64_t bytes)
{
    if (bytes == 0) {
        return nullptr;
    }
    if (bytes > limits::kTensorBytes) {
        fail("a tensor of {} is over the limit of {}", formatBytes(bytes), formatBytes(limits::kTensorBytes));
    }
    void* block = pool().take(bytes);
    if (block == nullptr && liveBytes() + bytes <= totalLimit()) {
        block = allocateAligned(kAlignment, bytes);
        if (block == nullptr) {
            pool().clear();
            block = allocateAligned(kAlignment, bytes);
        }
    }
    if (block == nullptr) {
        fail("out of memory: a tensor needs {}, and others already hold {}", formatBytes(bytes),
             formatBytes(liveBytes()));
    }
    live.fetch_add(bytes, std::memory_order_relaxed);
    return block;
}

void release(void* block, int64_t bytes)
{
    if (block != nullptr) {
        live.fetch_sub(bytes, std::memory_order_relaxed);
        pool().give(block, bytes);
    }
}

int64_t liveBytes()
{
    return live.load(std::memory_order_relaxed);
}

int64_t exchangeTotalLimit(int64_t bytes)
{
    return totalLimit().exchange(bytes);
}

} // namespace tensorstep::tensor_memory
