#pragma once

#include "core/model/model.h"

#include <span>
#include <string_view>
#include <vector>

namespace tensorstep {

/// Who writes and who reads each tensor of a subgraph.
class Links {
public:
    explicit Links(const Subgraph& subgraph);

    /// The first node that writes the tensor, or -1.
    int producer(int tensor) const { return producers_[tensor]; }
    /// The nodes that read it, ascending, each once.
    std::span<const int> consumers(int tensor) const
    {
        return std::span(consumers_)
            .subspan(firstConsumer_[tensor], firstConsumer_[tensor + 1] - firstConsumer_[tensor]);
    }

private:
    std::vector<int> producers_;
    std::vector<int> firstConsumer_;
    std::vector<int> consumers_;
};

/// The subgraphs that an operator's options name, in call order, without those out of range.
std::vector<int> calledSubgraphs(const Model& model, const Operator& op);

/// The tensor that a user means by "t7", a tensor name, a signature name or "7"; fails, naming `reference`, if none.
int findTensor(const Model& model, int subgraph, std::string_view reference);

} // namespace tensorstep
