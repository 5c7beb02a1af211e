// Tuned kernels that compute each element from one or two others.

#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/tasks.h"
#include "core/kernels/simd/tuned.h"
#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/kernel.h"
#include "core/kernels/support/quantized_unary.h"
#include "core/kernels/support/strided_copy.h"

#include <cmath>

namespace tensorstep::kernels::simd {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// Rough elements per cycle.
constexpr double kStreaming = 2;
constexpr double kComputing = 0.7;

/// How two inputs broadcast: the output is runs of one length, along which each input advances or repeats.
class PairedRuns {
public:
    explicit PairedRuns(const Node& node) : broadcast_(node, {0, 1}), count_(broadcast_.shape().count())
    {
        const Shape& shape = broadcast_.shape();
        for (int axis = shape.rank() - 1; axis >= 0; --axis) {
            const auto repeatsIn = [&](int position) {
                const Shape& input = node.input(position).shape();
                return shape.rank() - axis > input.rank() || input[axis - shape.rank() + input.rank()] == 1;
            };
            const std::array repeats{repeatsIn(0), repeatsIn(1)};
            if (shape[axis] != 1 && length_ != 1 && repeats != repeats_) {
                break;
            }
            repeats_ = shape[axis] != 1 ? repeats : repeats_;
            length_ *= shape[axis];
        }
    }

    template <class Combine>
    void run(Node& node, double perCycle, const Combine& combine) const
    {
        uint8_t* output = node.allocateUninitializedOutput(0, broadcast_.shape()).mutableBytes().data();
        const int64_t size = bitsOf(node.input(0).type()) / 8;
        // Runs this short cost more than writing the broadcast out.
        constexpr int64_t kLeastRun = 32;
        const bool expands = length_ < std::min(kLeastRun, count_);
        const Tensor left = expands ? expanded(node.input(0)) : node.input(0);
        const Tensor right = expands ? expanded(node.input(1)) : node.input(1);
        const int64_t length = expands ? count_ : length_;
        const std::array repeats{!expands && repeats_[0], !expands && repeats_[1]};
        // Most inputs have every element, or the same ones for each run, and finding them takes no division.
        const std::array isWhole{left.count() == count_, right.count() == count_};
        const bool isSimple = (isWhole[0] || left.count() == (repeats[0] ? 1 : length)) &&
                              (isWhole[1] || right.count() == (repeats[1] ? 1 : length));
        runRanges(node, count_, perCycle, [&](int64_t first, int64_t count) {
            int64_t within = first % length;
            const auto offsetIn = [&](int side) { return isWhole[side] ? first : repeats[side] ? 0 : within; };
            for (const int64_t end = first + count; first < end; first += count, within = 0) {
                count = std::min(end - first, length - within);
                const Broadcast::Offsets at =
                    isSimple ? Broadcast::Offsets{offsetIn(0), offsetIn(1)} : broadcast_.inputsAt(first);
                combine({&left.bytes()[at[0] * size], &right.bytes()[at[1] * size], repeats[0], repeats[1],
                         output + first * size, count});
            }
        });
    }

    const Shape& shape() const { return broadcast_.shape(); }

private:
    Tensor expanded(const Tensor& input) const
    {
        if (input.count() == count_) {
            return input;
        }
        const View own(input.shape());
        View from = View::repeating(shape());
        for (int axis = 0; axis < input.rank(); ++axis) {
            from.strides[axis + shape().rank() - input.rank()] = own.shape[axis] == 1 ? 0 : own.strides[axis];
        }
        Tensor result = Tensor::uninitialized(input.type(), shape());
        copyStrided(input.bytes().data(), from, result.mutableBytes().data(), View(shape()), bitsOf(input.type()) / 8);
        return result;
    }

    Broadcast broadcast_;
    int64_t count_;
    int64_t length_ = 1;
    std::array<bool, 2> repeats_{};
};

Eval floatPairs(Node& node)
{
    const FloatRoutines* routines = floatRoutines();
    const Op op = node.code().op;
    PairedRuns runs(node);
    if (routines == nullptr || (op == Op::Prelu && runs.shape() != node.input(0).shape())) {
        return {};
    }
    const bool clamps = op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Div;
    const Bounds<float> clamp =
        clamps ? activationBounds<float>(fusedActivation(node.options())) : Bounds<float>{-kInfinity, kInfinity};
    return [=, runs = std::move(runs)](Node& now) {
        runs.run(now, kStreaming, [&](const Pairs& pairs) { routines->combine(op, pairs, clamp); });
    };
}

bool holdsZeroPoint(const TensorInfo& info)
{
    const int32_t zeroPoint = info.quantization.zeroPoint();
    return zeroPoint >= rangeOf(info.type).min && zeroPoint <= rangeOf(info.type).max;
}

/// Whether values of `bits` bits stay below 2^30 under the multiplier's left shift.
bool hasRoom(Multiplier multiplier, int bits)
{
    return multiplier.mantissa >= 0 && bits + std::max(multiplier.shift, 0) <= 30;
}

Eval integerPairs(Node& node)
{
    const IntegerRoutines* routines = integerRoutines(node.input(0).type());
    const bool isInt16 = node.input(0).type() == DataType::Int16;
    if (isInt16 && (!hasScale(node.outputInfo(0)) || vectorizedCount(node) > 0)) {
        return {};
    }
    requireCentredInt16(node);
    const int inputBits = isInt16 ? 15 : 8;
    const BinaryOperands operands = BinaryOperands::of(node);
    if (routines == nullptr || !holdsZeroPoint(node.inputInfo(0)) || !holdsZeroPoint(node.inputInfo(1)) ||
        !holdsZeroPoint(node.outputInfo(0))) {
        return {};
    }
    const auto with = [&](auto routine, auto rule) -> Eval {
        return [=, runs = PairedRuns(node)](Node& now) {
            runs.run(now, kComputing, [&](const Pairs& pairs) { routine(rule, pairs); });
        };
    };
    if (node.code().op == Op::Mul) {
        const QuantizedMul rule = QuantizedMul::of(operands);
        return hasRoom(rule.output.multiplier, 2 * inputBits) ? with(routines->multiply, rule) : Eval();
    }
    const QuantizedAdd rule = QuantizedAdd::of(operands, node.code().op == Op::Sub ? -1 : 1, node.options());
    const int bits = inputBits + rule.left.headroom;
    const bool fits = hasRoom(rule.left.multiplier, bits) && hasRoom(rule.right.multiplier, bits) &&
                      hasRoom(rule.output.multiplier, bits);
    return fits ? with(routines->add, rule) : Eval();
}

/// Output 0 is `routine(parameters, input, output, count)` over ranges of elements.
template <class Parameters, class In, class Out>
Eval mapRanges(void (*routine)(Parameters, const In*, Out*, int64_t), Parameters parameters, double perCycle)
{
    return [=](Node& node) {
        const Tensor& input = node.input(0);
        Tensor& output = node.allocateUninitializedOutput(0, input.shape());
        runRanges(node, input.count(), perCycle, [&](int64_t first, int64_t count) {
            routine(parameters, reinterpret_cast<const In*>(&input.bytes()[byteSizeOf(input.type(), first)]),
                    reinterpret_cast<Out*>(&output.mutableBytes()[byteSizeOf(output.type(), first)]), count);
        });
    };
}

Curve curveOf(const Node& node)
{
    using Kind = Curve::Kind;
    switch (node.code().op) {
    case Op::Relu: return {Kind::Clamp, {0, kInfinity}};
    case Op::Relu6: return {Kind::ClampNan, {0, 6}};
    case Op::ReluN1To1: return {Kind::Clamp, {-1, 1}};
    case Op::Relu0To1: return {Kind::Clamp, {0, 1}};
    case Op::LeakyRelu: return {.kind = Kind::Leaky, .slope = node.options().real("alpha")};
    case Op::HardSwish: return {Kind::HardSwish};
    case Op::Logistic: return {Kind::Logistic};
    case Op::Tanh: return {Kind::Tanh};
    case Op::Gelu: return {node.options().flag("approximate") ? Kind::ApproximateGelu : Kind::Gelu};
    case Op::Exp: return {Kind::Exp};
    case Op::Sqrt: return {Kind::Sqrt};
    case Op::Rsqrt: return {Kind::Rsqrt};
    default: return {Kind::Square};
    }
}

Eval floatCurve(Node& node)
{
    const FloatRoutines* routines = floatRoutines();
    const Curve curve = curveOf(node);
    return routines != nullptr
               ? mapRanges(routines->map, curve, curve.kind <= Curve::Kind::Leaky ? kStreaming : kComputing)
               : Eval();
}

Eval quantize(Node& node)
{
    const IntegerRoutines* routines = integerRoutines(node.outputInfo(0).type);
    return routines != nullptr && !node.outputInfo(0).quantization.isPerChannel() && vectorizedCount(node) == 0
               ? mapRanges(routines->quantize, Affine::ofOutput(node), kComputing)
               : Eval();
}

Eval dequantize(Node& node)
{
    const IntegerRoutines* routines = integerRoutines(node.input(0).type());
    const TensorInfo& info = node.inputInfo(0);
    return routines != nullptr && info.quantization.scale() > 0 && !info.quantization.blocks && holdsZeroPoint(info)
               ? mapRanges(routines->dequantize, Affine::of(info), kStreaming)
               : Eval();
}

Eval castToFloat(Node& node)
{
    const IntegerRoutines* routines = integerRoutines(node.input(0).type());
    return routines != nullptr ? mapRanges(routines->dequantize, Affine{.scale = 1}, kStreaming) : Eval();
}

} // namespace

void addTunedElements(Registry& registry)
{
    for (const Op op :
         {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::SquaredDifference, Op::Maximum, Op::Minimum, Op::Prelu}) {
        registry.addTuned(op, {{{F32, F32}, F32, floatPairs}});
    }
    for (const Op op : {Op::Add, Op::Sub, Op::Mul}) {
        registry.addTuned(
            op, {{{I8, I8}, I8, integerPairs}, {{U8, U8}, U8, integerPairs}, {{I16, I16}, I16, integerPairs}});
    }
    for (const Op op : {Op::Relu, Op::Relu6, Op::ReluN1To1, Op::Relu0To1, Op::LeakyRelu, Op::HardSwish, Op::Logistic,
                        Op::Tanh, Op::Gelu, Op::Exp, Op::Sqrt, Op::Rsqrt, Op::Square}) {
        registry.addTuned(op, {{{F32}, F32, floatCurve}});
    }
    registry.addTuned(Op::Quantize, {{{F32}, I8 | U8 | I16, quantize}});
    registry.addTuned(Op::Dequantize, {{{I8 | U8 | I16}, F32, dequantize}});
    registry.addTuned(Op::Cast, {{{I8 | U8}, F32, castToFloat}});
}

} // namespace tensorstep::kernels::simd
