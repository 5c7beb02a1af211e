#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace tensorstep {
class Node;
}

namespace tensorstep::kernels {

/// The inner loops of the recurrent operators: all that their tuned kernels do differently.
struct RecurrentRoutines {
    /// Adds each row's product with the vector to that row's sum.
    void (*addFloatProduct)(std::span<const float> matrix, std::span<const float> vector, std::span<float> sums);
    /// The same with `zeroPoint` taken from the vector, wrapping at 32 bits.
    void (*addIntegerProduct)(std::span<const int8_t> matrix, std::span<const int8_t> vector, int32_t zeroPoint,
                              std::span<int32_t> sums);
    void (*logistic)(std::span<float> values);
    void (*tanh)(std::span<float> values);
    /// As in fixed_point.h.
    void (*fixedLogistic)(std::span<int16_t> values, int integerBits);
    void (*fixedTanh)(std::span<int16_t> values, int integerBits);
};

const RecurrentRoutines& referenceRoutines();

// Each runs any operator of its family.
void runLstm(Node& node, const RecurrentRoutines& routines);
void runRnn(Node& node, const RecurrentRoutines& routines);
/// The same as an Eval, which refers to `routines`.
std::function<void(Node&)> prepareSvdf(const Node& node, const RecurrentRoutines& routines);

} // namespace tensorstep::kernels
