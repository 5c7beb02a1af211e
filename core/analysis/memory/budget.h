#pragma once

#include "core/analysis/memory/memory.h"

namespace tensorstep {

/// From "128K", "2M", "96 KiB" or a number of bytes. K and M are 1024 and its square.
std::optional<int64_t> parseByteSize(std::string_view text);

struct BudgetVerdict {
    int64_t budget = 0;
    /// Nothing when what can be counted fits, but is not all.
    std::optional<bool> fits;
    /// Printable sentences.
    std::string answer;
    /// What would make the arena smaller, the most helpful first; empty when it fits.
    std::vector<std::string> advice;
};

BudgetVerdict judgeBudget(const Model& model, const MemoryReport& report, int64_t budget);

} // namespace tensorstep
