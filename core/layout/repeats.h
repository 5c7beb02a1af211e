#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tensorstep::layout {

/// A stretch of a sequence in which each symbol equals the one `period` later. It has two whole copies or more, and
/// may end within a further one.
struct Repeat {
    int start = 0;
    int length = 0;
    int period = 1;
    bool operator==(const Repeat&) const = default;

    int copies() const { return length / period; }
};

/// Repeats whose whole copies cover most come first; of two that cover as much, the one with the shorter period. They
/// may overlap. The time is about linear, at the price of missing a period in which every symbol occurs very often.
std::vector<Repeat> findRepeats(std::span<const uint64_t> symbols);

} // namespace tensorstep::layout
