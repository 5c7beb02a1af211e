#include "core/base/complex_types.h"
#include "core/flex/native/kernel_table.h"
#include "core/flex/native/tensor_list.h"
#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/truncate.h"

#include <cmath>

namespace tensorstep::flex {
namespace {

using Complex = std::complex<double>;

/// Every numeric type computes in one of three: integers wrap, and a double holds any narrower float's result.
template <class Wide>
std::vector<Wide> widened(const Tensor& tensor)
{
    std::vector<Wide> values(tensor.count());
    if constexpr (std::is_same_v<Wide, Complex>) {
        if (tensor.type() == DataType::Complex64) {
            std::ranges::copy(tensor.values<std::complex<float>>(), values.begin());
        } else if (tensor.type() == DataType::Complex128) {
            std::ranges::copy(tensor.values<Complex>(), values.begin());
        } else {
            std::ranges::copy(widened<double>(tensor), values.begin());
        }
    } else if constexpr (std::is_same_v<Wide, double>) {
        readNumbers(tensor, 0, values);
    } else {
        std::ranges::copy(integersOf(tensor), values.begin());
    }
    return values;
}

void store(Tensor& tensor, int64_t index, uint64_t value)
{
    setInteger(tensor, index, static_cast<int64_t>(value));
}

void store(Tensor& tensor, int64_t index, double value)
{
    setNumber(tensor, index, value);
}

void store(Tensor& tensor, int64_t index, Complex value)
{
    if (tensor.type() == DataType::Complex64) {
        tensor.mutableValues<std::complex<float>>()[index] = value;
    } else {
        tensor.mutableValues<Complex>()[index] = value;
    }
}

template <class Wide>
Tensor combineAs(const Tensor& a, const Tensor& b, const kernels::Broadcast& broadcast, Op op)
{
    const std::vector<Wide> left = widened<Wide>(a);
    const std::vector<Wide> right = widened<Wide>(b);
    Tensor result = Tensor::uninitialized(a.type(), broadcast.shape());
    broadcast.forEachRun([&](const kernels::Broadcast::Run& run) {
        for (int64_t i = 0; i < run.length; ++i) {
            const Wide x = left[run.input[0] + i * run.step[0]];
            const Wide y = right[run.input[1] + i * run.step[1]];
            store(result, run.output + i,
                  op == Op::Add   ? x + y
                  : op == Op::Sub ? x - y
                  : op == Op::Mul ? x * y
                                  : x / y);
        }
    });
    return result;
}

Tensor combine(const Tensor& a, const Tensor& b, const kernels::Broadcast& broadcast, Op op)
{
    if (isComplex(a.type())) {
        return combineAs<Complex>(a, b, broadcast, op);
    }
    require(isFloat(a.type()) || (isInteger(a.type()) && op != Op::Div), "it cannot compute with {}", a.type());
    return isFloat(a.type()) ? combineAs<double>(a, b, broadcast, op) : combineAs<uint64_t>(a, b, broadcast, op);
}

/// Only for the types in which the builtin means the same: it takes narrower integers to be quantized.
const kernels::Form* builtinForm(Op op, DataType type)
{
    const auto& entries = kernels::builtinRegistry().entries();
    const auto entry = entries.find({op, ""});
    if (entry == entries.end() || !(kernels::F32 | kernels::I32).contains(type)) {
        return nullptr;
    }
    const auto form = std::ranges::find_if(entry->second.forms,
                                           [&](const kernels::Form& each) { return each.output.contains(type); });
    return form != entry->second.forms.end() ? &*form : nullptr;
}

void requireAttributeType(const Node& node, const NodeDef& def, const char* name)
{
    const auto type = def.get<TfType>(name);
    node.requireInput(storageOf(type) == node.input(0).type(), 0, "has type {}, but attribute {} is {}",
                      node.input(0).type(), name, toString(type));
}

template <Op Builtin>
void arithmetic(Node& node, const NodeDef& def)
{
    requireAttributeType(node, def, "T");
    const DataType type = node.input(0).type();
    node.requireInputType(1, type);
    node.requireOutputType(0, type);
    if (const kernels::Form* form = builtinForm(Builtin, type)) {
        form->kernel.prepare(node)(node);
    } else {
        node.setOutput(0, combine(node.input(0), node.input(1), kernels::Broadcast(node, {0, 1}), Builtin));
    }
}

/// Gradients of loops add whole lists, in which an element that was never set counts as zeros.
Tensor sum(const Tensor& a, const Tensor& b)
{
    if (!a || !b) {
        return a ? a : b;
    }
    require(a.type() == b.type() && a.shape() == b.shape(), "it cannot add {} {} to {} {}", a.type(), a.shape(),
            b.type(), b.shape());
    if (a.type() != DataType::Variant) {
        return combine(a, b, kernels::Broadcast({a.shape(), b.shape()}), Op::Add);
    }
    const auto* left = dynamic_cast<const TensorList*>(a.payload().get());
    const auto* right = dynamic_cast<const TensorList*>(b.payload().get());
    require(left != nullptr && right != nullptr && left->size() == right->size() &&
                left->elementType == right->elementType,
            "it adds variants only if they are lists of the same length and type");
    const auto total = std::make_shared<TensorList>(*left);
    for (int64_t index = 0; index < total->size(); ++index) {
        total->set(index, sum((*left)[index], (*right)[index]));
    }
    return Tensor::ofPayload(DataType::Variant, {}, total);
}

void addAll(Node& node, const NodeDef& /*def*/)
{
    Tensor total = node.input(0);
    for (int position = 1; position < node.inputCount(); ++position) {
        total = sum(total, node.input(position));
    }
    node.setOutput(0, total);
}

Tensor zeroed(const Tensor& tensor)
{
    const auto* list = dynamic_cast<const TensorList*>(tensor.payload().get());
    if (list == nullptr) {
        return Tensor::zeros(tensor.type(), tensor.shape());
    }
    const auto zeros = std::make_shared<TensorList>(*list);
    for (int64_t index = 0; index < list->size(); ++index) {
        if ((*list)[index]) {
            zeros->set(index, zeroed((*list)[index]));
        }
    }
    return Tensor::ofPayload(DataType::Variant, {}, zeros);
}

void zerosLike(Node& node, const NodeDef& /*def*/)
{
    node.setOutput(0, zeroed(node.input(0)));
}

/// Towards zero, and then the low bits, as C++ casts do for the values that fit in 64 bits.
int64_t truncated(double value)
{
    constexpr double kTwoTo63 = 0x1p63;
    if (value >= kTwoTo63 && value < 2 * kTwoTo63) {
        return static_cast<int64_t>(static_cast<uint64_t>(value));
    }
    return kernels::truncateTo<int64_t>(value);
}

/// Drops the fraction bits that `type` has no room for, instead of rounding them.
double withoutLowBits(double value, DataType type)
{
    const int kept = type == DataType::BFloat16 ? 7 : type == DataType::Float16 ? 10 : bitsOf(type) == 32 ? 23 : 52;
    const uint64_t mask = ~uint64_t{0} << (52 - kept);
    return std::isnan(value) ? value : std::bit_cast<double>(std::bit_cast<uint64_t>(value) & mask);
}

void cast(Node& node, const NodeDef& def)
{
    requireAttributeType(node, def, "SrcT");
    const Tensor& input = node.input(0);
    const DataType type = node.outputInfo(0).type;
    node.requireOutput(storageOf(def.get<TfType>("DstT")) == type, 0, "has type {}, but attribute DstT is {}", type,
                       toString(def.get<TfType>("DstT")));
    const bool truncates = def.get<bool>("Truncate", false) && isFloat(input.type());
    const bool exact = isInteger(input.type()) && isInteger(type);
    const std::vector<Complex> values = exact ? std::vector<Complex>() : widened<Complex>(input);
    Tensor& output = node.allocateUninitializedOutput(0, input.shape());
    for (int64_t i = 0; i < input.count(); ++i) {
        if (isComplex(type)) {
            store(output, i, values[i]);
        } else if (isFloat(type)) {
            setNumber(output, i, truncates ? withoutLowBits(values[i].real(), type) : values[i].real());
        } else if (type == DataType::Bool) {
            setInteger(output, i, values[i].real() != 0 ? 1 : 0);
        } else {
            setInteger(output, i, exact ? integerAt(input, i) : truncated(values[i].real()));
        }
    }
}

double errorFunction(double x)
{
    return std::erf(x);
}

double softplus(double x)
{
    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

template <double (*Function)(double)>
void mapReal(Node& node, const NodeDef& def)
{
    requireAttributeType(node, def, "T");
    node.requireOutputType(0, node.input(0).type());
    const std::vector<double> values = widened<double>(node.input(0));
    Tensor& output = node.allocateUninitializedOutput(0, node.input(0).shape());
    for (int64_t i = 0; i < output.count(); ++i) {
        setNumber(output, i, Function(values[i]));
    }
}

} // namespace

void addMath(KernelTable& table)
{
    using namespace kernels;
    table["Add"] = table["AddV2"] = {{2, 1}, {"T"}, kNumbers, arithmetic<Op::Add>};
    table["Sub"] = {{2, 1}, {"T"}, kNumbers, arithmetic<Op::Sub>};
    table["Mul"] = {{2, 1}, {"T"}, kNumbers, arithmetic<Op::Mul>};
    table["RealDiv"] = {{2, 1}, {"T"}, kFloats | C64 | C128, arithmetic<Op::Div>};
    table["AddN"] = {{{1, kMany}, 1}, {"N", "T"}, kNumbers | Variant, addAll};
    table["ZerosLike"] = {{1, 1}, {"T"}, kCopyable | Variant, zerosLike};
    table["Cast"] = {{1, 1}, {"SrcT", "DstT"}, kNumbers | Bool, cast};
    table["Erf"] = {{1, 1}, {"T"}, kFloats, mapReal<errorFunction>};
    table["Softplus"] = {{1, 1}, {"T"}, kFloats, mapReal<softplus>};
}

} // namespace tensorstep::flex
