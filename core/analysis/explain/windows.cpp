// Operators that make a value from a group of elements of one input: pools, reductions and softmax.

#include "core/analysis/explain/subject.h"
#include "core/base/text.h"
#include "core/kernels/support/kernel.h"
#include "core/kernels/support/reduction.h"
#include "core/kernels/support/sliding.h"

#include <cmath>
#include <numeric>

namespace tensorstep::explaining {
namespace {

using namespace kernels;
using Elements = std::vector<int64_t>;

constexpr const char* kChanged = "an operand has changed since the node ran";

/// Lists the elements, highest first, and returns the sum of their magnitudes.
double listElements(const Subject& subject, const Elements& elements, Derivation& derivation)
{
    const bool lowestFirst = subject.op() == Op::ReduceMin || subject.op() == Op::ArgMin;
    std::vector<double> sizes;
    double magnitude = 0;
    for (const int64_t element : elements) {
        magnitude += std::abs(sizes.emplace_back(numberAt(subject.inputs[0], element) * (lowestFirst ? -1 : 1)));
    }
    for (const size_t i : largestFirst(sizes, subject.request.mostTerms)) {
        derivation.terms.push_back({{subject.operand(0, elements[i])}});
    }
    derivation.termCount = std::ssize(elements);
    return magnitude;
}

std::string valueCount(const Elements& elements)
{
    return countOf(std::ssize(elements), "value");
}

void addStep(Derivation& derivation, const char* name, const std::string& formula, const auto& value)
{
    derivation.steps.push_back({name, formula, fmt::format("{}", value)});
}

/// The pool's result before its activation. Integers are stored values: a pool does not rescale.
template <class Number>
Number pooled(const Subject& subject, const Elements& elements, Derivation& derivation)
{
    const bool squares = subject.op() == Op::L2Pool2d;
    Number sum = 0;
    Number largest = std::numeric_limits<Number>::lowest();
    for (const int64_t element : elements) {
        const auto value = static_cast<Number>(numberAt(subject.inputs[0], element));
        sum += squares ? value * value : value;
        largest = std::max(largest, value);
    }
    if (subject.op() == Op::MaxPool2d) {
        addStep(derivation, "Maximum", "of " + valueCount(elements), largest);
        return largest;
    }
    addStep(derivation, "Accumulator", (squares ? "the sum of the squares of " : "the sum of ") + valueCount(elements),
            sum);
    const auto count = static_cast<Number>(elements.size());
    Number mean = sum / count;
    if constexpr (std::is_integral_v<Number>) {
        mean = (sum + (sum > 0 ? count : -count) / 2) / count;
    }
    addStep(derivation, "Mean", fmt::format("{} / {}{}", sum, count, std::is_integral_v<Number> ? ", rounded" : ""),
            mean);
    if (squares) {
        const auto root = static_cast<Number>(std::sqrt(mean));
        addStep(derivation, "Root", fmt::format("sqrt({})", mean), root);
        return root;
    }
    return mean;
}

double explainPool(const Subject& subject, Derivation& derivation)
{
    const int64_t channels = subject.output.shape().back();
    Elements elements;
    subject.inspect([&](Node& node) {
        const Sliding sliding = poolSliding(node);
        require(sliding.outputShape(4, node.input(0).shape()[3]) == subject.output.shape(), kChanged);
        std::vector<Sliding::Tap> taps;
        sliding.tapsAt(subject.element() / channels, taps);
        for (const Sliding::Tap& tap : taps) {
            elements.push_back(tap.pixel * channels + subject.element() % channels);
        }
    });
    derivation.summary = "Pools the input values of one channel under a window. Padding takes no part.";
    const Activation activation = fusedActivation(subject.options());
    if (isFloat(subject.output.type())) {
        const auto value = pooled<float>(subject, elements, derivation);
        const float result = activationBounds<float>(activation)(value);
        addActivation(derivation, subject.options(), fmt::format("{}", value), fmt::format("{}", result));
        derivation.recomputed = Tensor::of<float>({1}, {result});
    } else {
        const Bounds<int32_t> clamp = quantizedBounds(activation, subject.outputInfo(), subject.numerics);
        const int32_t result = clamp(static_cast<int32_t>(pooled<int64_t>(subject, elements, derivation)));
        addStep(derivation, "Clamp", fmt::format("to [{}, {}]", clamp.min, clamp.max), result);
        derivation.recomputed = subject.integerResult(result);
    }
    return listElements(subject, elements, derivation) / static_cast<double>(elements.size());
}

/// The elements of `shape` that broadcast from element `kept` of `keptShape`, ascending.
Elements groupOf(const Shape& shape, const Shape& keptShape, int64_t kept)
{
    require(kept < keptShape.count(), kChanged);
    if (shape.count() == 0) {
        return {};
    }
    const std::vector<int64_t> strides = shape.strides();
    const std::vector<int64_t> corner = keptShape.coordinatesOf(kept);
    Elements elements{std::inner_product(corner.begin(), corner.end(), strides.begin(), int64_t{0})};
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (keptShape[axis] != shape[axis]) {
            Elements wider;
            for (const int64_t first : elements) {
                for (int64_t i = 0; i < shape[axis]; ++i) {
                    wider.push_back(first + i * strides[axis]);
                }
            }
            elements = std::move(wider);
        }
    }
    return elements;
}

/// Null for an operator that is no reduction.
const char* reductionName(Op op)
{
    switch (op) {
    case Op::Mean: return "mean";
    case Op::Sum: return "sum";
    case Op::ReduceProd: return "product";
    case Op::ReduceMax: return "largest";
    case Op::ReduceMin: return "smallest";
    case Op::ReduceAny: return "logical or";
    case Op::ReduceAll: return "logical and";
    case Op::ArgMax: return "position of the largest";
    case Op::ArgMin: return "position of the smallest";
    default: return nullptr;
    }
}

double explainReduction(const Subject& subject, Derivation& derivation)
{
    Shape kept = subject.inputs.at(0).shape();
    std::vector<bool> reduced(kept.size());
    for (const int64_t given : integersOf(subject.inputs.at(1))) {
        const int axis = resolveAxis(given, kept.rank());
        kept[axis] = 1;
        reduced[axis] = true;
    }
    const Elements elements = groupOf(subject.inputs[0].shape(), kept, subject.element());
    const char* name = reductionName(subject.op());
    derivation.summary = fmt::format("The {} of the input values along the reduced axes.", name);
    const bool isQuantized = isInteger(subject.inputs[0].type()) && hasScale(subject.inputInfo(0));
    int64_t sum = 0;
    if (isQuantized && (subject.op() == Op::Mean || subject.op() == Op::Sum)) {
        for (const int64_t element : elements) {
            sum += integerAt(subject.inputs[0], element);
        }
        addStep(derivation, "Accumulator", "the sum of input − zero point",
                sum - std::ssize(elements) * subject.inputInfo(0).quantization.zeroPoint());
    }
    TrialInput group = subject.pick(0, elements);
    // Kernels treat NaN differently when no axis is left.
    if (std::ranges::count(reduced, false) > 0) {
        group.value = group.value.reshaped({group.value.count(), 1});
    }
    derivation.recomputed =
        subject.runKernel({group, {Tensor::of<int32_t>({1}, {0})}}, subject.options()).reshaped({1});
    if (isQuantized && subject.op() == Op::Mean && bitsOf(subject.output.type()) == 8 && !elements.empty()) {
        // Its rounding can depend on the axes and on the channel.
        subject.inspect([&](Node& node) {
            derivation.recomputed =
                subject.integerResult(QuantizedTotal::of(node, Reduction(node))(sum, subject.element()));
        });
    }
    addStep(derivation, "Result",
            fmt::format("the {} of {}{}", name, valueCount(elements),
                        hasScale(subject.outputInfo()) ? ", in the output's scale" : ""),
            elementText(derivation.recomputed, 0));
    return listElements(subject, elements, derivation);
}

/// Null for an operator that does not normalize its rows.
const char* normalizationRule(Op op)
{
    switch (op) {
    case Op::Softmax: return "exp(beta × x) / Σ exp(beta × row)";
    case Op::LogSoftmax: return "x − log Σ exp(row)";
    case Op::L2Normalization: return "x / sqrt(Σ row²)";
    default: return nullptr;
    }
}

void explainNormalization(const Subject& subject, Derivation& derivation)
{
    const int64_t length = subject.output.rank() > 0 ? subject.output.shape().back() : 1;
    const int64_t column = subject.element() % length;
    Elements row(length);
    std::iota(row.begin(), row.end(), subject.element() - column);
    derivation.summary = "The input value x at the same place, measured against its whole row.";
    derivation.recomputed = elementsOf(subject.runKernel({subject.pick(0, row)}, subject.options()), {&column, 1});
    derivation.operands.push_back(subject.operand(0, subject.element()));
    addStep(derivation, "Result", normalizationRule(subject.op()), elementText(derivation.recomputed, 0));
    listElements(subject, row, derivation);
}

} // namespace

bool explainWindow(const Subject& subject, Derivation& derivation, double& magnitude)
{
    const Op op = subject.op();
    if (op == Op::AveragePool2d || op == Op::MaxPool2d || op == Op::L2Pool2d) {
        magnitude = explainPool(subject, derivation);
    } else if (reductionName(op) != nullptr) {
        magnitude = explainReduction(subject, derivation);
    } else if (normalizationRule(op) != nullptr) {
        explainNormalization(subject, derivation);
    } else {
        return false;
    }
    return true;
}

} // namespace tensorstep::explaining
