#include "core/kernels/simd/tasks.h"

#include "core/runtime/tensor_memory.h"
#include "core/runtime/thread_pool.h"

#include <atomic>
#include <exception>

namespace tensorstep::kernels::simd {
namespace {

/// Below this, waking another thread and moving the data to its cache costs more than it saves.
constexpr int64_t kLeastSharedCycles = 8'000;
constexpr int64_t kRangeCycles = 4'000;
/// Ranges start on a cache line, whatever the element size.
constexpr int64_t kRangeMultiple = 64;

} // namespace

int threadsFor(const Node& node, int64_t cycles)
{
    return cycles < kLeastSharedCycles ? 1 : node.threads().threadCount();
}

void runTasks(const Node& node, int64_t count, int64_t cycles, const std::function<void(int64_t)>& task)
{
    if (count < 2 || threadsFor(node, cycles) < 2) {
        for (int64_t index = 0; index < count; ++index) {
            node.pollCancel();
            task(index);
        }
        return;
    }
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
    node.threads().forEach(count, [&](int64_t index) {
        try {
            if (!failed.load(std::memory_order_relaxed)) {
                node.pollCancel();
                task(index);
            }
        } catch (...) {
            if (!failed.exchange(true)) {
                failure = std::current_exception();
            }
        }
    });
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void runRanges(const Node& node, int64_t count, double perCycle, const std::function<void(int64_t, int64_t)>& task)
{
    const auto cycles = static_cast<int64_t>(std::min(static_cast<double>(count) / perCycle, 1e18));
    if (cycles <= kRangeCycles) {
        if (count > 0) {
            task(0, count);
        }
        return;
    }
    int64_t length = ceilDiv(count, cycles / kRangeCycles);
    if (length > kRangeMultiple) {
        length = ceilDiv(length, kRangeMultiple) * kRangeMultiple;
    }
    runTasks(node, ceilDiv(count, length), cycles,
             [&](int64_t index) { task(index * length, std::min(length, count - index * length)); });
}

uint8_t* threadScratch(int64_t bytes)
{
    struct alignas(tensor_memory::kAlignment) Line {
        std::array<uint8_t, tensor_memory::kAlignment> bytes;
    };
    thread_local std::vector<Line> lines;
    if (const int64_t needed = ceilDiv(bytes, sizeof(Line)); std::ssize(lines) < needed) {
        lines.resize(needed);
    }
    return reinterpret_cast<uint8_t*>(lines.data());
}

} // namespace tensorstep::kernels::simd
