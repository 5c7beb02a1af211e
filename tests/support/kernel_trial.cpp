#include "tests/support/kernel_trial.h"

#include "core/runtime/elements.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

namespace tensorstep::test {
namespace {

using kernels::Registry;

/// A copy that is followed by a page which cannot be read, as a constant at the end of a mapped file is.
Tensor guarded(const Tensor& value)
{
    const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
    const size_t size = value.bytes().size();
    const size_t readable = (size + page - 1) / page * page;
    void* start = ::mmap(nullptr, readable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(start != MAP_FAILED, "cannot map {} bytes", readable + page);
    const std::shared_ptr<void> owner(start, [=](void* mapping) { ::munmap(mapping, readable + page); });
    uint8_t* end = static_cast<uint8_t*>(start) + readable;
    require(::mprotect(end, page, PROT_NONE) == 0, "cannot protect a page");
    std::ranges::copy(value.bytes(), end - size);
    return Tensor::viewOf(value.type(), value.shape(), {end - size, size}, owner);
}

void decline(Node& /*node*/)
{
    throw Unsupported("declined");
}

/// The tuned kernels with no reference behind them.
const Registry& tunedOnly()
{
    static const Registry kRegistry = [] {
        Registry registry;
        for (const auto& [key, entry] : kernels::builtinRegistry().entries()) {
            const std::vector<kernels::Form> declining{{{}, kernels::Types::any(), decline}};
            if (key.first == Op::Custom) {
                registry.addCustom(key.second, entry.arity, declining);
                registry.addTunedCustom(key.second, entry.tunedForms);
            } else {
                registry.add(key.first, entry.arity, declining);
                registry.addTuned(key.first, entry.tunedForms);
            }
        }
        return registry;
    }();
    return kRegistry;
}

} // namespace

std::string Trial::describe() const
{
    std::string text = OperatorCode{op, customName}.name();
    for (const Operand& input : inputs) {
        if (input.value) {
            text += fmt::format(" {}{}{}", input.constant ? "constant " : "", input.value.type(), input.value.shape());
        }
    }
    for (const Options::Field& field : options.fields()) {
        text += fmt::format(" {}={}", field.name, toString(field));
    }
    return text;
}

Tensor runTrial(const Trial& trial, kernels::KernelSet set, int threads, const CancelFlag& cancel)
{
    // Without folding, even a node of constants runs again.
    Interpreter interpreter({.threads = threads, .numerics = trial.numerics, .foldingBytes = 0});
    if (trial.blockScales) {
        interpreter.addConstant(trial.blockScales);
    }
    std::vector<int> operands;
    std::vector<int> inputs;
    std::vector<Tensor> arguments;
    for (const auto& [value, quantization, constant, variable] : trial.inputs) {
        if (!value || constant) {
            operands.push_back(value ? interpreter.addConstant(guarded(value), quantization) : -1);
            continue;
        }
        TensorInfo info{.type = value.type(), .shape = value.shape(), .quantization = quantization};
        info.isVariable = variable;
        operands.push_back(interpreter.addTensor(info));
        if (!variable) {
            inputs.push_back(operands.back());
            arguments.push_back(guarded(value));
        }
    }
    std::vector<int> intermediates(trial.intermediates.size());
    std::ranges::transform(trial.intermediates, intermediates.begin(), [&](const Quantization& quantization) {
        return interpreter.addTensor({.quantization = quantization});
    });
    const int output = interpreter.addTensor(trial.output);
    const bool tuned = set == kernels::KernelSet::Fast;
    const Registry& registry = tuned ? tunedOnly() : kernels::builtinRegistry();
    interpreter.addNode({.inputs = operands,
                         .outputs = {output},
                         .intermediates = intermediates,
                         .options = trial.options,
                         .customOptions = trial.customOptions ? trial.customOptions.bytes() : ByteSpan()},
                        registry.registration({trial.op, trial.customName}, set));
    interpreter.setInterface(inputs, {output});
    const bool stateful = std::ranges::any_of(trial.inputs, &Trial::Operand::variable);
    for (int run = 0; run < (tuned || stateful ? 2 : 1); ++run) {
        // The next output reuses this one's memory, and must not pass by leaving it as it is.
        if (Tensor stale = run > 0 ? interpreter.value({0, output}) : Tensor()) {
            std::ranges::fill(stale.mutableBytes(), 0x5A);
        }
        interpreter.begin(arguments);
        if (const std::optional<Fault> fault = interpreter.step(cancel).fault) {
            require(fault->isNull && tuned, "{}", fault->message);
            return {};
        }
    }
    return interpreter.value({0, output});
}

std::string differenceOf(const Trial& trial, const Tensor& actual, const Tensor& expected)
{
    if (actual.shape() != expected.shape()) {
        return fmt::format("the shape is {}, expected {}", actual.shape(), expected.shape());
    }
    if (actual == expected) {
        return {};
    }
    if (expected.type() == DataType::Complex64) {
        const Shape parts{expected.count(), 2};
        return differenceOf(trial, actual.reinterpreted(DataType::Float32, parts),
                            expected.reinterpreted(DataType::Float32, parts));
    }
    double largest = 0;
    for (int64_t i = 0; i < expected.count(); ++i) {
        const double size = std::fabs(numberAt(expected, i));
        largest = size < std::numeric_limits<float>::max() ? std::max(largest, size) : largest;
    }
    for (int64_t i = 0; i < expected.count(); ++i) {
        const double got = numberAt(actual, i);
        const double wanted = numberAt(expected, i);
        const double size = trial.relative ? std::fabs(wanted) + std::numeric_limits<float>::min() : largest;
        const double allowed = isFloat(expected.type()) && std::isfinite(wanted) ? trial.tolerance * size : 0;
        const bool agrees = std::isnan(wanted) ? std::isnan(got) : got == wanted || std::fabs(got - wanted) <= allowed;
        if (!agrees) {
            return fmt::format("element {} is {}, expected {}", i, got, wanted);
        }
    }
    return {};
}

int64_t Dice::integer(int64_t low, int64_t high)
{
    return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
}

float Dice::real(double low, double high)
{
    return static_cast<float>(low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53));
}

Tensor Dice::values(DataType type, const Shape& shape, double reach)
{
    Tensor tensor = Tensor::zeros(type, shape);
    if (type == DataType::Float32 || type == DataType::Complex64) {
        const std::span<uint8_t> bytes = tensor.mutableBytes();
        std::generate_n(reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float),
                        [&] { return real(-reach, reach); });
        return tensor;
    }
    const bool ends = oneIn(5);
    const auto [min, max] = rangeOf(type);
    for (int64_t i = 0; i < tensor.count(); ++i) {
        setInteger(tensor, i, ends ? choice({min, max, max}) : integer(min, max));
    }
    return tensor;
}

Tensor Dice::awkwardFloats(const Shape& shape)
{
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    Tensor tensor = values(DataType::Float32, shape, choice({0.5, 4.0, 120.0}));
    for (int64_t left = tensor.count() > 0 ? integer(0, 6) : 0; left > 0; --left) {
        tensor.mutableValues<float>()[integer(0, tensor.count() - 1)] =
            choice({0.0F, 0.5F, 0.49999997F, 1e-30F, 3e9F, 3e38F, kInfinity, std::nanf("")}) * choice({1.0F, -1.0F});
    }
    return tensor;
}

Quantization Dice::quantization(DataType type, double scale)
{
    if (!isInteger(type)) {
        return {};
    }
    const auto [min, max] = rangeOf(type);
    // Powers of two make ties, which is where roundings differ.
    const float chosen = oneIn(3) ? std::exp2f(std::roundf(std::log2f(scale))) : real(scale / 2, scale * 2);
    return {{chosen}, {oneIn(3) ? choice({min, min, max}) : integer(min, max)}};
}

} // namespace tensorstep::test
