#include "core/kernels/support/elementwise.h"

#include "core/kernels/support/quantized_unary.h"

namespace tensorstep::kernels {
namespace {

template <class T>
void mapThroughFloat(Node& node, float (*function)(float))
{
    mapUnary<T, T>(node, [function](T x) { return T(function(x)); });
}

template <class In, class Rule>
void mapStoredFrom(Node& node, const Rule& rule)
{
    const auto into = [&]<class Out>(Out) { mapUnary<In, Out>(node, [&](In x) { return static_cast<Out>(rule(x)); }); };
    switch (node.outputInfo(0).type) {
    case DataType::Int8: return into(int8_t{});
    case DataType::UInt8: return into(uint8_t{});
    case DataType::Int16: return into(int16_t{});
    default: return into(int32_t{});
    }
}

template <class In>
Eval tabulated(const std::function<int32_t(int32_t)>& rule)
{
    std::array<int32_t, 256> table{};
    for (int byte = 0; byte < std::ssize(table); ++byte) {
        table[byte] = rule(static_cast<In>(byte));
    }
    return [table](Node& node) { mapStoredFrom<In>(node, [&](In x) { return table[static_cast<uint8_t>(x)]; }); };
}

/// A table of every int16 is made once the rule has been asked as often as that takes.
Eval tabulatedWhenWorthIt(std::function<int32_t(int32_t)> rule)
{
    constexpr int64_t kEntries = 1 << 16;
    return [rule = std::move(rule), asked = int64_t{0}, table = std::vector<int32_t>()](Node& node) mutable {
        asked += node.input(0).count();
        if (asked < kEntries) {
            return mapStoredFrom<int16_t>(node, rule);
        }
        while (std::ssize(table) < kEntries) {
            table.push_back(rule(static_cast<int16_t>(table.size())));
        }
        mapStoredFrom<int16_t>(node, [&](int16_t x) { return table[static_cast<uint16_t>(x)]; });
    };
}

} // namespace

std::vector<Form> unaryForms(std::initializer_list<Types> types, Kernel kernel)
{
    std::vector<Form> forms;
    for (const Types type : types) {
        forms.push_back(unary(type, kernel));
    }
    return forms;
}

void mapFloats(Node& node, float (*function)(float))
{
    switch (node.input(0).type()) {
    case DataType::Float16: return mapThroughFloat<Float16>(node, function);
    case DataType::BFloat16: return mapThroughFloat<BFloat16>(node, function);
    default: return mapThroughFloat<float>(node, function);
    }
}

Eval mapStored(const Node& node, std::function<int32_t(int32_t)> rule)
{
    switch (node.input(0).type()) {
    case DataType::Int8: return tabulated<int8_t>(rule);
    case DataType::UInt8: return tabulated<uint8_t>(rule);
    case DataType::Int16: return tabulatedWhenWorthIt(std::move(rule));
    default: return [rule = std::move(rule)](Node& step) { mapStoredFrom<int32_t>(step, rule); };
    }
}

Eval mapStored(const Node& node, int64_t leadingCount, std::function<int32_t(int32_t)> leading,
               std::function<int32_t(int32_t)> rest)
{
    if (leadingCount == 0) {
        return mapStored(node, std::move(rest));
    }
    return [leadingCount, leading = std::move(leading), rest = std::move(rest)](Node& step) {
        const Tensor& input = step.input(0);
        Tensor& output = step.allocateUninitializedOutput(0, input.shape());
        for (int64_t i = 0; i < input.count(); ++i) {
            setInteger(output, i, (i < leadingCount ? leading : rest)(static_cast<int32_t>(integerAt(input, i))));
        }
    };
}

Eval mapQuantized(const Node& node, const std::function<float(float)>& function)
{
    const Affine input = Affine::ofInput(node);
    const Affine output = Affine::ofOutput(node);
    if (node.input(0).type() != DataType::Int16) {
        return mapStored(node, ThroughFloat{input, output, function});
    }
    requireCentredInt16(node);
    return mapStored(node, InterpolatedTable(input, output.real(32767) - output.real(-32768), function));
}

} // namespace tensorstep::kernels
