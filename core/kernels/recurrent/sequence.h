#pragma once

// How recurrent operators walk their input and keep their state. A row is one batch's vector at one time step;
// batches never influence each other.

#include "core/runtime/node.h"

namespace tensorstep::kernels {

/// The position of an operand that an operator does not have.
constexpr int kAbsent = -1;

/// One pass over a sequence.
struct Pass {
    /// The operands that it reads rows from.
    int input = 0;
    int auxiliary = kAbsent;
    /// The leading extents of both: batches alone for a single step.
    Shape rows;
    bool timeMajor = true;
    bool backward = false;
    /// How often it goes through the whole sequence, carrying its state along.
    int64_t laps = 1;

    /// Over an input of [batches, depth].
    static Pass singleStep(const Node& node);
    /// Over an input of rank 3, laid out as the `time_major` option says.
    static Pass forward(const Node& node);

    int64_t batches() const { return rows[rows.rank() == 2 && timeMajor ? 1 : 0]; }
    /// The length of an operand's rows. Fails unless it has this pass's rows.
    int64_t depthOf(const Node& node, int position) const;
    Shape shapeWithDepth(int64_t depth) const;
    /// Each batch's rows come in the order of time, or in reverse.
    void forEachRow(const Node& node, const std::function<void(int64_t batch, int64_t row)>& visit) const;
};

/// Runs both passes of a bidirectional operator, and writes their results side by side or apart.
/// An auxiliary input that has no weights is the backward pass's own input.
void runBothWays(Node& node, int auxiliary, int auxiliaryWeights, const std::function<Tensor(const Pass&)>& run);

template <class T>
std::span<T> rowOf(std::span<T> values, int64_t row, int64_t depth)
{
    return values.subspan(row * depth, depth);
}

/// A vector operand of this length; empty when it is omitted.
template <class T>
std::span<const T> optionalVector(const Node& node, int position, int64_t length)
{
    if (!node.hasInput(position)) {
        return {};
    }
    node.requireShape(position, {length});
    return node.in<T>(position);
}

/// The rows of a weight matrix, of which there must be some.
int64_t unitsOf(const Node& node, int weights);

/// A writable copy of a variable operand, to be handed back through Node::setVariable.
Tensor copyOfState(const Node& node, int position, DataType type, int64_t batches, int64_t depth);

} // namespace tensorstep::kernels
