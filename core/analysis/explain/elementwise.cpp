// Operators that read one element of each input. Integer rescaling is spelled out; for any other function, the
// reference kernel runs on those elements alone.

#include "core/analysis/explain/subject.h"
#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/quantized_binary.h"
#include "core/kernels/support/quantized_unary.h"

#include <map>

namespace tensorstep::explaining {
namespace {

using namespace kernels;

/// With {0} and {1} for the operands; null for an operator that is not elementwise.
const char* formulaOf(Op op)
{
    static const std::map<Op, const char*> kFormulas{
        {Op::Add, "{0} + {1}"},
        {Op::AddN, "the sum of the inputs"},
        {Op::Sub, "{0} − {1}"},
        {Op::Mul, "{0} × {1}"},
        {Op::Div, "{0} / {1}"},
        {Op::SquaredDifference, "({0} − {1})²"},
        {Op::Pow, "pow({0}, {1})"},
        {Op::FloorDiv, "floor({0} / {1})"},
        {Op::FloorMod, "{0} mod {1}"},
        {Op::Maximum, "max({0}, {1})"},
        {Op::Minimum, "min({0}, {1})"},
        {Op::Atan2, "atan2({0}, {1})"},
        {Op::BitwiseXor, "{0} xor {1}"},
        {Op::RightShift, "{0} >> {1}"},
        {Op::Equal, "{0} = {1}"},
        {Op::NotEqual, "{0} ≠ {1}"},
        {Op::Less, "{0} < {1}"},
        {Op::LessEqual, "{0} ≤ {1}"},
        {Op::Greater, "{0} > {1}"},
        {Op::GreaterEqual, "{0} ≥ {1}"},
        {Op::LogicalAnd, "{0} and {1}"},
        {Op::LogicalOr, "{0} or {1}"},
        {Op::LogicalNot, "not {0}"},
        {Op::Abs, "|{0}|"},
        {Op::Neg, "−({0})"},
        {Op::Sign, "sign({0})"},
        {Op::Square, "({0})²"},
        {Op::Sqrt, "sqrt({0})"},
        {Op::Rsqrt, "1 / sqrt({0})"},
        {Op::Exp, "exp({0})"},
        {Op::Log, "log({0})"},
        {Op::Sin, "sin({0})"},
        {Op::Cos, "cos({0})"},
        {Op::Floor, "floor({0})"},
        {Op::Ceil, "ceil({0})"},
        {Op::Round, "{0}, rounded with ties to even"},
        {Op::Real, "the real part of {0}"},
        {Op::Imag, "the imaginary part of {0}"},
        {Op::ComplexAbs, "|{0}|"},
        {Op::Relu, "max({0}, 0)"},
        {Op::Relu6, "clamp({0}, 0, 6)"},
        {Op::ReluN1To1, "clamp({0}, -1, 1)"},
        {Op::Relu0To1, "clamp({0}, 0, 1)"},
        {Op::LeakyRelu, "{0}, times alpha if negative"},
        {Op::Prelu, "{0}, times {1} if negative"},
        {Op::Elu, "elu({0})"},
        {Op::Gelu, "gelu({0})"},
        {Op::HardSwish, "{0} × clamp({0} + 3, 0, 6) / 6"},
        {Op::Logistic, "1 / (1 + exp(−({0})))"},
        {Op::Tanh, "tanh({0})"},
        {Op::Cast, "{0} in the output's type"},
        {Op::Quantize, "{0} in the output's scale"},
        {Op::Dequantize, "{0} as a float"},
        {Op::FakeQuant, "{0}, rounded to a level between min and max"},
        {Op::Bucketize, "the bucket of {0}"},
        {Op::StablehloAdd, "{0} + {1}"},
        {Op::StablehloMultiply, "{0} × {1}"},
        {Op::StablehloMaximum, "max({0}, {1})"},
        {Op::StablehloMinimum, "min({0}, {1})"},
        {Op::StablehloAnd, "{0} and {1}"},
        {Op::StablehloShiftLeft, "{0} << {1}"},
    };
    const auto found = kFormulas.find(op);
    return found != kFormulas.end() ? found->second : nullptr;
}

class ElementwiseExplainer {
public:
    ElementwiseExplainer(const Subject& subject, Derivation& derivation) : subject_(&subject), derivation_(&derivation)
    {
        for (int position = 0; position < std::ssize(subject.inputs); ++position) {
            const Broadcast broadcast({subject.inputs[position].shape(), subject.output.shape()});
            const int64_t element = broadcast.inputsAt(subject.element())[0];
            derivation.operands.push_back(subject.operand(position, element));
            picked_.push_back(subject.pick(position, element));
        }
    }

    void explain()
    {
        derivation_->summary = "Computed from the element at the same place in each input, after broadcasting.";
        const bool rescales = isQuantized(subject_->outputInfo()) &&
                              !subject_->outputInfo().quantization.isPerChannel() &&
                              isQuantized(subject_->inputInfo(0));
        std::optional<int32_t> result;
        if (rescales) {
            subject_->inspect([&](const Node& node) { result = picked_.size() == 2 ? binary(node) : unary(node); });
        }
        if (result) {
            derivation_->recomputed = subject_->integerResult(*result);
        } else {
            throughKernel();
        }
    }

private:
    static bool isQuantized(const TensorInfo& info) { return isInteger(info.type) && hasScale(info); }
    bool isVectorized(const Node& node) const { return subject_->element() < vectorizedCount(node); }
    int32_t stored(int position) const { return static_cast<int32_t>(integerAt(picked_[position].value, 0)); }

    int32_t addStep(const char* name, const std::string& formula, int64_t value)
    {
        const auto wrapped = static_cast<int32_t>(value);
        derivation_->steps.push_back({name, formula, std::to_string(wrapped)});
        return wrapped;
    }

    int32_t centred(const Affine& input)
    {
        return addStep("Centred", sumText(stored(0), -int64_t{input.zeroPoint}), input.centred(stored(0)));
    }

    int32_t product(const Affine& left, const Affine& right)
    {
        return addStep("Product",
                       centredText(stored(0), left.zeroPoint) + " × " + centredText(stored(1), right.zeroPoint),
                       int64_t{left.centred(stored(0))} * right.centred(stored(1)));
    }

    /// Brings both operands to one scale, and adds or subtracts them.
    int32_t alignedSum(const Alignment& left, const Alignment& right, int sign)
    {
        const auto align = [&](const char* name, const Alignment& alignment, int32_t value) {
            return addStep(name,
                           fmt::format("{} × 2^{} × {:.6g}", centredText(value, alignment.input.zeroPoint),
                                       alignment.headroom, realOf(alignment.multiplier)),
                           alignment(value));
        };
        const int64_t a = align("First, aligned", left, stored(0));
        const int64_t b = int64_t{sign} * align("Second, aligned", right, stored(1));
        return addStep("Accumulator", sumText(a, b), a + b);
    }

    int32_t finish(const Requantizer& output, const char* factor, int32_t accumulator)
    {
        return addRequantization(*derivation_, output, factor, accumulator);
    }

    std::optional<int32_t> binary(const Node& node)
    {
        constexpr const char* kToOutput = "the factor from the shared scale to the output's";
        constexpr const char* kOfProduct = "the input scales' product / output scale";
        switch (const Op op = subject_->op(); op) {
        case Op::Add:
        case Op::Sub: {
            if (isVectorized(node)) {
                return std::nullopt;
            }
            const auto rule = QuantizedAdd::of(BinaryOperands::of(node), op == Op::Sub ? -1 : 1, node.options());
            return finish(rule.output, kToOutput, alignedSum(rule.left, rule.right, rule.sign));
        }
        case Op::SquaredDifference: {
            const auto rule = QuantizedSquaredDifference::of(BinaryOperands::of(node));
            const int64_t difference = alignedSum(rule.left, rule.right, -1);
            return finish(rule.output, kToOutput,
                          addStep("Square", fmt::format("({})²", difference), difference * difference));
        }
        case Op::Mul: {
            const bool narrows = node.input(0).type() != subject_->output.type();
            const auto rule = (narrows ? QuantizedMul::narrowing : QuantizedMul::of)(BinaryOperands::of(node));
            return finish(rule.output, kOfProduct, product(rule.left, rule.right));
        }
        case Op::Prelu: {
            const auto rule = QuantizedPrelu::of(BinaryOperands::of(node));
            return rule.input.centred(stored(0)) >= 0
                       ? finish(rule.positive, kScaleRatio, centred(rule.input))
                       : finish(rule.negative, kOfProduct, product(rule.input, rule.slope));
        }
        default: return std::nullopt;
        }
    }

    std::optional<int32_t> unary(const Node& node)
    {
        const auto rescale = [&](const Rescale& rule) { return finish(rule.output, kScaleRatio, centred(rule.input)); };
        switch (subject_->op()) {
        case Op::Relu6:
            if (node.numerics() == Numerics::Tflm) {
                derivation_->summary = "TFLite Micro clamps the stored value, and does not rescale it to the output.";
                const Rescale rule = Rescale::ofRelu(node);
                return addStep("Clamp", fmt::format("{} to [{}, {}]", stored(0), rule.output.min, rule.output.max),
                               rule(stored(0)));
            }
            [[fallthrough]];
        case Op::Relu:
        case Op::ReluN1To1:
        case Op::Relu0To1: return rescale(Rescale::ofRelu(node));
        case Op::Quantize: return rescale(Rescale::ofQuantize(node, isVectorized(node)));
        case Op::LeakyRelu: {
            const auto rule = TwoSlopes::of(node, isVectorized(node));
            const int32_t x = centred(rule.input);
            return x >= 0 ? finish(rule.positive, kScaleRatio, x)
                          : finish(rule.negative, "alpha × input scale / output scale", x);
        }
        default: return std::nullopt;
        }
    }

    /// An operand as the function sees it. CAST alone ignores quantization.
    std::string argument(size_t position)
    {
        if (position >= picked_.size()) {
            return {};
        }
        const ElementValue& operand = derivation_->operands[position];
        if (!operand.real || subject_->op() == Op::Cast) {
            return operand.stored;
        }
        const Quantization& quantization = picked_[position].quantization;
        std::string real = fmt::format("{:.6g}", *operand.real);
        derivation_->steps.push_back(
            {"Real " + operand.role,
             fmt::format("{} × {}", centredText(integerAt(picked_[position].value, 0), quantization.zeroPoint()),
                         quantization.scale()),
             real});
        return real;
    }

    Tensor runKernel() const
    {
        bool vectorized = false;
        subject_->inspect([&](const Node& node) { vectorized = isVectorized(node); });
        if (!vectorized) {
            return subject_->runKernel(picked_, subject_->options());
        }
        // Enough copies to fill a vector, so that they are rounded as the element was.
        const std::vector<int64_t> copies(16, subject_->element());
        std::vector<TrialInput> vectors(picked_.size());
        for (int position = 0; position < std::ssize(vectors); ++position) {
            vectors[position] = subject_->pick(position, copies);
        }
        return elementsOf(subject_->runKernel(vectors, subject_->options()), std::array<int64_t, 1>{});
    }

    void throughKernel()
    {
        if (subject_->floatView && subject_->floatView->plan().copies) {
            derivation_->summary = "Between real values, this operator has nothing to do.";
            derivation_->recomputed = picked_[0].value;
            derivation_->steps.push_back({"Copy", "of the input", elementText(derivation_->recomputed, 0)});
            return;
        }
        const std::string first = argument(0);
        std::string formula = fmt::format(fmt::runtime(formulaOf(subject_->op())), first, argument(1));
        derivation_->recomputed = runKernel();
        const std::string result = elementText(derivation_->recomputed, 0);
        const Quantization& quantization = subject_->outputInfo().quantization;
        if (derivation_->subject.real && subject_->op() != Op::Cast) {
            const std::string parameters = quantization.isPerChannel()
                                               ? "its channel's scale, rounded, plus its zero point"
                                               : fmt::format("{}, rounded, plus the zero point {}",
                                                             quantization.scale(), quantization.zeroPoint());
            formula =
                fmt::format("{}, divided by {}, clamped", subject_->op() == Op::Quantize ? first : formula, parameters);
        } else if (subject_->options().integer("fused_activation_function") != 0) {
            const std::string plain = elementText(subject_->runKernel(picked_, {}), 0);
            derivation_->steps.push_back({"Result", formula, plain});
            addActivation(*derivation_, subject_->options(), plain, result);
            return;
        }
        derivation_->steps.push_back({"Result", formula, result});
    }

    static constexpr const char* kScaleRatio = "input scale / output scale";

    const Subject* subject_;
    Derivation* derivation_;
    std::vector<TrialInput> picked_;
};

} // namespace

bool explainElementwise(const Subject& subject, Derivation& derivation)
{
    if (formulaOf(subject.op()) == nullptr) {
        return false;
    }
    ElementwiseExplainer(subject, derivation).explain();
    return true;
}

} // namespace tensorstep::explaining
