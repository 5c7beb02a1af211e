#include "core/kernels/support/elementwise.h"
#include "core/kernels/support/quantized_binary.h"

namespace tensorstep::kernels {
namespace {

/// A comparison operator as its answer for each way in which two values can be ordered.
struct Relation {
    bool whenLess = false;
    bool whenEqual = false;
    bool whenGreater = false;
    bool whenNan = false;

    static Relation of(Op op)
    {
        switch (op) {
        case Op::Less: return {.whenLess = true};
        case Op::LessEqual: return {.whenLess = true, .whenEqual = true};
        case Op::Greater: return {.whenGreater = true};
        case Op::GreaterEqual: return {.whenEqual = true, .whenGreater = true};
        case Op::Equal: return {.whenEqual = true};
        default: return {.whenLess = true, .whenGreater = true, .whenNan = true};
        }
    }

    template <class T>
    bool operator()(T a, T b) const
    {
        if (a == b) {
            return whenEqual;
        }
        if (a < b) {
            return whenLess;
        }
        return b < a ? whenGreater : whenNan;
    }
};

template <class T>
void compare(Node& node)
{
    const Relation holds = Relation::of(node.code().op);
    mapBinary<T, bool>(node, [=](Computed<T> a, Computed<T> b) { return holds(a, b); });
}

/// The stock runtime compares int16 as stored, except in the versions of the equality operators that added scaling.
bool comparesRealValues(const Node& node)
{
    const OperatorCode& code = node.code();
    const bool knowsScales = node.input(0).type() != DataType::Int16 || code.op == Op::NotEqual ||
                             (code.op == Op::Equal && code.version >= 5);
    return knowsScales && hasScale(node.inputInfo(0));
}

template <class T>
Eval compareQuantized(Node& node)
{
    if (!comparesRealValues(node)) {
        return compare<T>;
    }
    const Comparable left = Comparable::of(Affine::ofInput(node, 0));
    const Comparable right = Comparable::of(Affine::ofInput(node, 1));
    const Relation holds = Relation::of(node.code().op);
    return mapStoredPairs<T, bool>([=](int32_t a, int32_t b) { return holds(left(a), right(b)); });
}

void compareStrings(Node& node)
{
    const Relation holds = Relation::of(node.code().op);
    const Broadcast broadcast(node, {0, 1});
    const std::span<bool> out = node.out<bool>(0, broadcast.shape());
    for (int64_t i = 0; i < std::ssize(out); ++i) {
        const Broadcast::Offsets at = broadcast.inputsAt(i);
        out[i] = holds(node.input(0).stringAt(at[0]), node.input(1).stringAt(at[1]));
    }
}

template <class Operation>
void logical(Node& node)
{
    mapBinary<bool, bool>(node, Operation{});
}

void logicalNot(Node& node)
{
    mapUnary<bool, bool>(node, std::logical_not());
}

Form comparing(Types type, Kernel kernel)
{
    return {{type, type}, Bool, kernel};
}

} // namespace

void addComparisons(Registry& registry)
{
    for (const Op op : {Op::Equal, Op::NotEqual, Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual}) {
        registry.add(op, {2, 1},
                     {comparing(F32, compare<float>), comparing(F16, compare<Float16>),
                      comparing(I32, compare<int32_t>), comparing(I64, compare<int64_t>),
                      comparing(I8, compareQuantized<int8_t>), comparing(U8, compareQuantized<uint8_t>),
                      comparing(I16, compareQuantized<int16_t>)});
    }
    for (const Op op : {Op::Equal, Op::NotEqual}) {
        registry.add(op, {2, 1}, {comparing(Bool, compare<bool>), comparing(String, compareStrings)});
    }
    for (const Op op : {Op::Less, Op::Greater}) {
        registry.add(op, {2, 1}, {comparing(BF16, compare<BFloat16>)});
    }
    registry.add(Op::LogicalAnd, {2, 1}, {binary(Bool, logical<std::logical_and<>>)});
    registry.add(Op::LogicalOr, {2, 1}, {binary(Bool, logical<std::logical_or<>>)});
    registry.add(Op::LogicalNot, {1, 1}, {unary(Bool, logicalNot)});
}

} // namespace tensorstep::kernels
