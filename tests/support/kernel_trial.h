#pragma once

#include "core/kernels/registry/registry.h"
#include "core/runtime/interpreter.h"

#include <random>

namespace tensorstep::test {

/// One node with its operands, to be run on the tuned kernel and on the reference.
struct Trial {
    struct Operand {
        /// None for an omitted operand.
        Tensor value;
        Quantization quantization;
        bool constant = false;
        /// A variable takes only the type and shape of `value`.
        bool variable = false;
    };

    Op op = Op::Custom;
    Options options;
    std::vector<Operand> inputs;
    TensorInfo output;
    /// How far a float may be off, as a share of the largest finite one; 0 asks for the same numbers.
    double tolerance = 0;
    /// Measures each float against its own size instead.
    bool relative = false;
    /// If set, it becomes tensor 0.
    Tensor blockScales;
    std::string customName;
    Tensor customOptions;
    std::vector<Quantization> intermediates;
    Numerics numerics = Numerics::Reference;

    std::string describe() const;
};

/// Output 0, or nothing if the tuned kernel declines. Every operand ends where readable memory does.
/// It runs twice, and the second result counts. Throws an Error when the node fails.
Tensor runTrial(const Trial& trial, kernels::KernelSet set, int threads = 1,
                const CancelFlag& cancel = CancelFlag::never());

/// Empty when `actual` is close enough to `expected`.
std::string differenceOf(const Trial& trial, const Tensor& actual, const Tensor& expected);

/// Seeded choices. Ranges include both ends.
class Dice {
public:
    explicit Dice(uint64_t seed) : engine_(seed) {}

    int64_t integer(int64_t low, int64_t high);
    float real(double low, double high);
    bool oneIn(int chances) { return integer(1, chances) == 1; }

    template <class T>
    T choice(std::initializer_list<T> choices)
    {
        return choices.begin()[integer(0, std::ssize(choices) - 1)];
    }

    /// Floats are within ±`reach`. Integers span their type, and sometimes take only its two ends.
    Tensor values(DataType type, const Shape& shape, double reach = 4);
    /// Floats with some zeros, huge and tiny numbers, infinities and NaN among them.
    Tensor awkwardFloats(const Shape& shape);
    /// A scale near `scale` and any zero point; none for floats.
    Quantization quantization(DataType type, double scale);

private:
    std::mt19937_64 engine_;
};

} // namespace tensorstep::test
