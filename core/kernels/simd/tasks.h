#pragma once

#include "core/runtime/node.h"

#include <functional>

namespace tensorstep::kernels::simd {

/// Runs `task(0)` to `task(count - 1)`, on several threads if that pays. `cycles` is a rough cost of them all.
/// Cancelling takes effect between tasks, so each should be short. A task may throw.
void runTasks(const Node& node, int64_t count, int64_t cycles, const std::function<void(int64_t)>& task);

/// Splits `count` items, of which `perCycle` take about a cycle, into ranges [first, first + length).
void runRanges(const Node& node, int64_t count, double perCycle,
               const std::function<void(int64_t first, int64_t length)>& task);

/// By reference, a closure of any size stays off the heap.
template <class Task>
void runRanges(const Node& node, int64_t count, double perCycle, const Task& task)
{
    runRanges(node, count, perCycle, std::function<void(int64_t, int64_t)>(std::cref(task)));
}

/// `perCycle` for items that each go through `elements`.
constexpr double itemsPerCycle(int64_t elements, double elementsPerCycle)
{
    constexpr double kOverhead = 20;
    return 1 / (static_cast<double>(elements) / elementsPerCycle + kOverhead);
}

/// The threads that `runTasks` would use for that much work.
int threadsFor(const Node& node, int64_t cycles);

/// Aligned memory of the calling thread, until its next call. Whatever it holds, it is initialized.
uint8_t* threadScratch(int64_t bytes);

constexpr int64_t ceilDiv(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

} // namespace tensorstep::kernels::simd
