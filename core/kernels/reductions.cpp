#include "core/kernels/support/kernel.h"
#include "core/kernels/support/reduction.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

template <class T, class Combine>
void fold(Node& node, const Reduction& reduction, T start, Combine combine)
{
    const std::span<T> totals = node.out<T>(0, reduction.outputShape());
    std::ranges::fill(totals, start);
    reduction.accumulate(node.in<T>(0), totals, combine);
}

template <class T>
void sum(Node& node)
{
    fold<T>(node, Reduction(node), 0, std::plus());
}

template <class T>
void product(Node& node)
{
    fold<T>(node, Reduction(node), 1, std::multiplies());
}

void any(Node& node)
{
    fold(node, Reduction(node), false, std::logical_or());
}

void all(Node& node)
{
    fold(node, Reduction(node), true, std::logical_and());
}

/// For operators that work on the stored values.
void requireSameQuantization(const Node& node)
{
    const Affine input = Affine::of(node.inputInfo(0));
    const Affine output = Affine::of(node.outputInfo(0));
    node.requireOutput(output.scale == input.scale && output.zeroPoint == input.zeroPoint, 0,
                       "has the scale {} and the zero point {}, expected the input's {} and {}", output.scale,
                       output.zeroPoint, input.scale, input.zeroPoint);
}

/// Like the stock runtime it starts from the end of the finite range, or over every axis from the first element.
/// That decides what infinities and NaN give.
template <class T>
void extreme(Node& node)
{
    if constexpr (sizeof(T) <= 2) {
        requireSameQuantization(node);
    }
    const Reduction reduction(node);
    const bool wantsLargest = node.code().op == Op::ReduceMax;
    const std::span<const T> in = node.in<T>(0);
    const T end = wantsLargest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
    fold(node, reduction, reduction.coversEveryAxis() && !in.empty() ? in[0] : end,
         [=](T best, T x) { return (wantsLargest ? x > best : x < best) ? x : best; });
}

/// Output 0 is `finish` of each group's sum and index. Empty groups give NaN, or 0 for integers.
template <class T, class Finish>
void mapSums(Node& node, const Reduction& reduction, const Finish& finish)
{
    using Total = std::conditional_t<std::is_integral_v<T>, int64_t, T>;
    const std::span<T> out = node.out<T>(0, reduction.outputShape());
    if (reduction.groupSize() == 0) {
        std::ranges::fill(out, std::numeric_limits<T>::quiet_NaN());
        return;
    }
    Tensor storage = Tensor::zeros(kDataTypeOf<Total>, reduction.outputShape());
    const std::span<Total> totals = storage.mutableValues<Total>();
    reduction.accumulate(node.in<T>(0), totals, std::plus());
    for (int64_t i = 0; i < std::ssize(out); ++i) {
        out[i] = static_cast<T>(finish(totals[i], i));
    }
}

template <class T>
void mean(Node& node)
{
    const Reduction reduction(node);
    mapSums<T>(node, reduction,
               [&](auto total, int64_t) { return total / static_cast<decltype(total)>(reduction.groupSize()); });
}

template <class T>
void quantizedTotal(Node& node)
{
    requireCentredInt16(node);
    const Reduction reduction(node);
    mapSums<T>(node, reduction, QuantizedTotal::of(node, reduction));
}

/// LiteRT adds int16 that keeps its scale as plain integers, which wrap around.
template <class T>
void signedSum(Node& node)
{
    requireCentredInt16(node);
    const bool keepsScale = node.inputInfo(0).quantization.scales == node.outputInfo(0).quantization.scales;
    const bool isPlain = sizeof(T) == 2 && keepsScale && node.numerics() != Numerics::Tflm;
    isPlain || !hasScale(node.inputInfo(0)) ? sum<T>(node) : quantizedTotal<T>(node);
}

/// The rescaling is spread over the factors, an equal share each, to keep the running product within 32 bits.
template <class T>
void quantizedProduct(Node& node)
{
    if (!hasScale(node.inputInfo(0))) {
        return product<T>(node);
    }
    requireCentredInt16(node);
    const Reduction reduction(node);
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    const std::span<T> out = node.out<T>(0, reduction.outputShape());
    if (reduction.groupSize() == 0) {
        std::ranges::fill(out, static_cast<T>(output.stored(1)));
        return;
    }
    const double share = input.scale / std::pow(double{output.scale}, 1 / static_cast<double>(reduction.groupSize()));
    const Requantizer store = output.requantizer(share);
    using Running = std::optional<int32_t>;
    std::vector<Running> products(out.size());
    reduction.accumulate(node.in<T>(0), std::span(products), [&](Running running, T x) {
        return running ? store.multiplier.applyWide(int64_t{*running} * input.centred(x)) : input.centred(x);
    });
    std::ranges::transform(products, out.begin(), [&](Running whole) { return store(int64_t{*whole}); });
}

/// The lines of input 0 along the one axis that input 1 names.
struct Lines {
    int axis = 0;
    int64_t length = 0;
    /// Between neighbours on a line.
    int64_t stride = 0;

    explicit Lines(const Node& node)
    {
        const Shape& shape = node.input(0).shape();
        const int rank = shape.rank();
        node.requireInput(rank > 0, 0, "is a scalar, expected at least one axis");
        node.requireInput(node.input(1).count() == 1, 1, "has shape {}, expected one axis", node.input(1).shape());
        const int64_t given = integerAt(node.input(1), 0);
        node.requireElement(given >= -rank && given < rank, 1, 0, "is the axis {}, expected {} to {} for shape {}",
                            given, -rank, rank - 1, shape);
        axis = resolveAxis(given, rank);
        length = shape[axis];
        stride = shape.count(axis + 1, rank);
    }

    int64_t startOf(int64_t line) const { return line / stride * length * stride + line % stride; }
};

/// The first of equals wins.
template <class T>
void positionOfExtreme(Node& node)
{
    const Lines lines(node);
    Shape shape = node.input(0).shape();
    node.requireInput(lines.length > 0, 0, "has shape {}, with nothing to choose from along axis {}", shape,
                      lines.axis);
    shape.erase(shape.begin() + lines.axis);
    const bool wantsLargest = node.code().op == Op::ArgMax;
    const std::span<const T> in = node.in<T>(0);
    Tensor& out = node.allocateOutput(0, shape);
    for (int64_t line = 0; line < out.count(); ++line) {
        const T* values = &in[lines.startOf(line)];
        int64_t best = 0;
        for (int64_t i = 1; i < lines.length; ++i) {
            const T x = values[i * lines.stride];
            const T record = values[best * lines.stride];
            best = (wantsLargest ? x > record : x < record) ? i : best;
        }
        setInteger(out, line, best);
    }
}

template <class T>
void cumulativeSum(Node& node)
{
    const Lines lines(node);
    const bool exclusive = node.options().flag("exclusive");
    const bool reverse = node.options().flag("reverse");
    const std::span<const T> in = node.in<T>(0);
    const std::span<T> out = node.out<T>(0, node.input(0).shape());
    for (int64_t line = 0; !in.empty() && line < std::ssize(in) / lines.length; ++line) {
        const int64_t start = lines.startOf(line);
        T total = 0;
        for (int64_t i = 0; i < lines.length; ++i) {
            const int64_t at = start + (reverse ? lines.length - 1 - i : i) * lines.stride;
            out[at] = exclusive ? total : total + in[at];
            total += in[at];
        }
    }
}

Form reducing(Types type, Kernel kernel)
{
    return {{type, I32}, type, kernel};
}

Form locating(Types type, Kernel kernel)
{
    return {{type, I32 | I64}, I32 | I64, kernel};
}

} // namespace

void addReductions(Registry& registry)
{
    registry.add(Op::Mean, {2, 1},
                 {reducing(F32, mean<float>), reducing(I32, mean<int32_t>), reducing(I64, mean<int64_t>),
                  reducing(I8, quantizedTotal<int8_t>), reducing(U8, quantizedTotal<uint8_t>),
                  reducing(I16, quantizedTotal<int16_t>)});
    registry.add(Op::Sum, {2, 1},
                 {reducing(F32, sum<float>), reducing(I32, sum<int32_t>), reducing(I64, sum<int64_t>),
                  reducing(I8, signedSum<int8_t>), reducing(U8, quantizedTotal<uint8_t>),
                  reducing(I16, signedSum<int16_t>)});
    registry.add(Op::ReduceProd, {2, 1},
                 {reducing(F32, product<float>), reducing(I32, product<int32_t>), reducing(I64, product<int64_t>),
                  reducing(I8, quantizedProduct<int8_t>), reducing(U8, quantizedProduct<uint8_t>),
                  reducing(I16, quantizedProduct<int16_t>)});
    for (const Op op : {Op::ReduceMax, Op::ReduceMin}) {
        registry.add(op, {2, 1},
                     {reducing(F32, extreme<float>), reducing(I32, extreme<int32_t>), reducing(I64, extreme<int64_t>),
                      reducing(I8, extreme<int8_t>), reducing(U8, extreme<uint8_t>), reducing(I16, extreme<int16_t>)});
    }
    for (const Op op : {Op::ReduceAny, Op::ReduceMax, Op::Sum}) {
        registry.add(op, {2, 1}, {reducing(Bool, any)});
    }
    for (const Op op : {Op::ReduceAll, Op::ReduceMin, Op::ReduceProd}) {
        registry.add(op, {2, 1}, {reducing(Bool, all)});
    }
    for (const Op op : {Op::ArgMax, Op::ArgMin}) {
        registry.add(op, {2, 1},
                     {locating(F32, positionOfExtreme<float>), locating(I8, positionOfExtreme<int8_t>),
                      locating(U8, positionOfExtreme<uint8_t>), locating(I32, positionOfExtreme<int32_t>),
                      locating(Bool, positionOfExtreme<bool>)});
    }
    registry.add(Op::Cumsum, {2, 1},
                 {reducing(F32, cumulativeSum<float>), reducing(I32, cumulativeSum<int32_t>),
                  reducing(I64, cumulativeSum<int64_t>)});
}

} // namespace tensorstep::kernels
