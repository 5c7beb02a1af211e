#include "core/analysis/explain/subject.h"

#include "core/kernels/registry/registry.h"
#include "core/model/operator_description.h"
#include "core/runtime/constants.h"
#include "core/runtime/interpreter.h"
#include "core/runtime/real_values.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace tensorstep::explaining {
namespace {

/// The parameters of one element, for a whole tensor.
Quantization quantizationAt(const Model& model, TensorId id, const Tensor& value, int64_t element)
{
    if (!isInteger(value.type())) {
        return {};
    }
    const RealMapping mapping(model, id, value.shape());
    if (mapping.isUniform() && !model.at(id).quantization.blocks) {
        return model.at(id).quantization;
    }
    return {.scales = {static_cast<float>(mapping.scaleAt(element))}, .zeroPoints = {mapping.zeroPointAt(element)}};
}

/// Runs one node that is like the subject's on an interpreter of its own, and returns the output in question.
Tensor runNode(const Subject& subject, const std::vector<TrialInput>& inputs, const Options& options,
               const TensorInfo& output, Registration registration)
{
    Interpreter interpreter({.numerics = subject.numerics});
    const Operator& original = subject.model->at(subject.id);
    Operator op{.options = options, .customOptions = original.customOptions};
    for (TrialInput input : inputs) {
        if (std::optional<BlockQuantization>& blocks = input.quantization.blocks; blocks && blocks->scales >= 0) {
            blocks->scales =
                interpreter.addConstant(constantValue(*subject.model, {subject.id.subgraph, blocks->scales}));
            blocks->zeroPoints = -1;
        }
        op.inputs.push_back(input.value ? interpreter.addConstant(input.value, input.quantization) : -1);
    }
    for (size_t position = 0; position < original.outputs.size(); ++position) {
        op.outputs.push_back(interpreter.addTensor({.type = output.type, .quantization = output.quantization}));
    }
    const TensorId result{0, op.outputs.at(subject.outputPosition)};
    interpreter.addNode(std::move(op), std::move(registration));
    interpreter.begin({});
    if (const std::optional<Fault> fault = interpreter.step(*subject.cancel).fault) {
        // The message begins by naming a node that the user does not have.
        throw NotCovered(fault->message.substr(fault->message.find(": ") + 2));
    }
    return interpreter.value(result);
}

const char* roundingText(kernels::Rounding rounding)
{
    switch (rounding) {
    case kernels::Rounding::TwiceUpward: return "rounded after each with ties upward";
    case kernels::Rounding::CutThenUpward: return "cut downward, then rounded with ties upward";
    default: return "rounded after each";
    }
}

} // namespace

ElementValue elementValue(const Model& model, TensorId id, const Tensor& value, int64_t element, std::string role)
{
    require(element >= 0 && element < value.count(), "{} has no element {}: its shape is {}",
            describe(id.tensor, model.at(id)), element, value.shape());
    const RealMapping mapping = RealMapping::ofValue(model, id, value);
    return {id,
            element,
            std::move(role),
            toString(Shape(value.shape().coordinatesOf(element))),
            elementText(value, element),
            mapping.isQuantized() ? std::optional(mapping.toReal(numberAt(value, element), element)) : std::nullopt};
}

ElementValue Subject::operand(int position, int64_t flatElement) const
{
    return elementValue(*model, inputId(position), inputs.at(position), flatElement,
                        descriptionOf(model->codeOf(id), options()).inputName(position));
}

const TensorInfo& Subject::infoOf(TensorId tensor) const
{
    const TensorInfo* asFloat = floatView ? floatView->infoOf(tensor.tensor) : nullptr;
    return asFloat != nullptr ? *asFloat : model->at(tensor);
}

void Subject::viewAsFloat()
{
    std::vector<const TensorInfo*> tensors;
    for (const TensorInfo& info : model->subgraphs[id.subgraph].tensors) {
        tensors.push_back(&info);
    }
    const DeclaredNode node{model->codeOf(id), model->at(id), tensors, std::exchange(numerics, Numerics::Reference)};
    floatView = std::make_shared<const FloatView>(
        node, kernels::builtinRegistry().registration(node.code).planFloat(node), model, id.subgraph);
    for (int position = 0; position < std::ssize(inputs); ++position) {
        if (inputs[position]) {
            inputs[position] =
                floatView->operand(inputId(position).tensor, storedForm(inputInfo(position), inputs[position]));
        }
    }
    output = floatView->operand(request.tensor.tensor, output);
}

TrialInput Subject::pick(int position, std::span<const int64_t> elements) const
{
    const Tensor& value = inputs.at(position);
    return {elementsOf(value, elements),
            quantizationAt(*model, inputId(position), value, elements.empty() ? 0 : elements.front())};
}

void Subject::inspect(const std::function<void(Node&)>& visit) const
{
    std::vector<TrialInput> all;
    all.reserve(inputs.size());
    for (int position = 0; position < std::ssize(inputs); ++position) {
        all.push_back({inputs[position], inputs[position] ? inputInfo(position).quantization : Quantization()});
    }
    const auto invoke = [&](Node& node) {
        visit(node);
        for (int position = 0; position < node.outputCount(); ++position) {
            node.allocateOutput(position, {0});
        }
    };
    runNode(*this, all, options(), outputInfo(), {.code = model->codeOf(id), .invoke = invoke});
}

Tensor Subject::runKernel(const std::vector<TrialInput>& trialInputs, const Options& trialOptions) const
{
    return runKernel(
        trialInputs, trialOptions,
        {.type = output.type(), .quantization = quantizationAt(*model, request.tensor, output, element())});
}

Tensor Subject::runKernel(const std::vector<TrialInput>& trialInputs, const Options& trialOptions,
                          const TensorInfo& trialOutput) const
{
    return runNode(*this, trialInputs, trialOptions, trialOutput,
                   kernels::builtinRegistry().registration(model->codeOf(id)));
}

Tensor Subject::integerResult(int64_t value) const
{
    Tensor result = Tensor::zeros(output.type(), {1});
    setInteger(result, 0, value);
    return result;
}

Tensor elementsOf(const Tensor& tensor, std::span<const int64_t> elements)
{
    for (const int64_t element : elements) {
        require(element >= 0 && element < tensor.count(), "an operand has changed since the node ran");
    }
    const Shape shape{std::ssize(elements)};
    if (tensor.type() == DataType::String) {
        std::vector<std::string_view> strings;
        std::ranges::transform(elements, std::back_inserter(strings), [&](int64_t i) { return tensor.stringAt(i); });
        return Tensor::ofStrings(shape, strings);
    }
    Tensor picked = Tensor::zeros(tensor.type(), shape);
    const int64_t width = bitsOf(tensor.type()) / 8;
    for (int64_t i = 0; i < picked.count(); ++i) {
        if (width == 0) {
            setInteger(picked, i, integerAt(tensor, elements[i]));
        } else {
            std::ranges::copy(tensor.bytes().subspan(elements[i] * width, width), &picked.mutableBytes()[i * width]);
        }
    }
    return picked;
}

std::vector<size_t> largestFirst(const std::vector<double>& sizes, int64_t most)
{
    std::vector<size_t> order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank = [&](size_t i) { return std::pair(std::isnan(sizes[i]) ? -HUGE_VAL : -sizes[i], i); };
    const int64_t kept = std::clamp<int64_t>(most, 0, std::ssize(order));
    std::ranges::partial_sort(order, order.begin() + kept, {}, rank);
    order.resize(kept);
    return order;
}

std::string sumText(int64_t value, int64_t addend)
{
    const std::string digits = std::to_string(addend);
    return addend < 0 ? fmt::format("{} − {}", value, digits.substr(1)) : fmt::format("{} + {}", value, digits);
}

std::string centredText(int64_t stored, int64_t zeroPoint)
{
    return zeroPoint == 0 ? std::to_string(stored) : "(" + sumText(stored, -zeroPoint) + ")";
}

double realOf(const kernels::Multiplier& multiplier)
{
    return std::ldexp(multiplier.mantissa, multiplier.shift - 31);
}

int32_t addRequantization(Derivation& derivation, const kernels::Requantizer& requantizer, const std::string& factor,
                          int64_t accumulator, bool wide)
{
    const kernels::Multiplier& multiplier = requantizer.multiplier;
    const int32_t scaled =
        wide ? multiplier.applyWide(accumulator) : requantizer.scaled(static_cast<int32_t>(accumulator));
    const int64_t shifted = int64_t{scaled} + requantizer.zeroPoint;
    const int32_t result = requantizer.finish(scaled);
    std::vector<ArithmeticStep>& steps = derivation.steps;
    if (requantizer.rounding == kernels::Rounding::Float && !wide) {
        steps.push_back({"Multiplier", factor + ", as a float", fmt::format("{}", requantizer.factor)});
        steps.push_back({"Rescaled", fmt::format("{} × {}, rounded with ties to even", accumulator, requantizer.factor),
                         std::to_string(scaled)});
    } else {
        steps.push_back({"Multiplier", fmt::format("{} is {:.6g}; its mantissa, over 2^31", factor, realOf(multiplier)),
                         std::to_string(multiplier.mantissa)});
        steps.push_back(
            {"Shift", multiplier.shift > 31 ? "its power of two, which no 32-bit shift can apply" : "its power of two",
             std::to_string(multiplier.shift)});
        steps.push_back({"Rescaled",
                         fmt::format("{} × {} / 2^31 × 2^{}, {}", accumulator, multiplier.mantissa, multiplier.shift,
                                     wide ? "with 16 bits of the mantissa" : roundingText(requantizer.rounding)),
                         std::to_string(scaled)});
    }
    steps.push_back({"Zero point", sumText(scaled, requantizer.zeroPoint), std::to_string(shifted)});
    steps.push_back(
        {"Clamp", fmt::format("to [{}, {}]{}", requantizer.min, requantizer.max, result != shifted ? ": clipped" : ""),
         std::to_string(result)});
    return result;
}

void addActivation(Derivation& derivation, const Options& options, const std::string& before, const std::string& after)
{
    if (options.integer("fused_activation_function") != 0) {
        derivation.steps.push_back(
            {"Activation", fmt::format("{}({})", toString(*options.find("fused_activation_function")), before), after});
    } else if (before != after) {
        derivation.steps.push_back({"Clamp", "to the range of the type", after});
    }
}

} // namespace tensorstep::explaining
