#pragma once

#include "core/analysis/flow/dataflow.h"

namespace tensorstep {

/// One-to-one pairs of indices in A and in B. An index without a partner, and -1 itself, give -1.
class Pairing {
public:
    Pairing() = default;
    Pairing(int countA, int countB) : inB_(countA, -1), inA_(countB, -1) {}

    int inB(int a) const { return a >= 0 && a < std::ssize(inB_) ? inB_[a] : -1; }
    int inA(int b) const { return b >= 0 && b < std::ssize(inA_) ? inA_[b] : -1; }
    bool areFree(int a, int b) const { return a >= 0 && b >= 0 && inB_[a] < 0 && inA_[b] < 0; }
    /// Does nothing, and returns false, unless both are free.
    bool pair(int a, int b);
    int size() const { return size_; }

private:
    std::vector<int> inB_;
    std::vector<int> inA_;
    int size_ = 0;
};

/// Which nodes and tensors of two subgraphs play the same part.
struct Matching {
    Pairing nodes;
    Pairing tensors;
};

Matching matchGraphs(const Dataflow& a, const Dataflow& b, const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
