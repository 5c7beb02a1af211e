#include "core/io/random_input.h"

#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <array>
#include <random>
#include <set>

namespace tensorstep {
namespace {

bool keepsValues(Op op)
{
    return op == Op::Reshape || op == Op::Cast || op == Op::Squeeze || op == Op::ExpandDims || op == Op::Transpose ||
           op == Op::Slice || op == Op::StridedSlice || op == Op::Tile;
}

/// How many values an operand of a node may take, counted from 0, when it is an index or an axis.
std::optional<int64_t> choicesFor(const Subgraph& subgraph, const Operator& node, Op op, int operand)
{
    const auto extent = [&](size_t input, int64_t axis) -> int64_t {
        if (input >= node.inputs.size() || node.inputs[input] < 0) {
            return 1;
        }
        const Shape& shape = subgraph.tensors[node.inputs[input]].shape;
        const int64_t wrapped = axis < 0 ? axis + shape.rank() : axis;
        return wrapped >= 0 && wrapped < shape.rank() ? shape[wrapped] : 1;
    };
    const auto when = [&](int position, int64_t choices) {
        return operand == position ? std::optional(choices) : std::nullopt;
    };
    switch (op) {
    case Op::Gather: return when(1, extent(0, node.options.integer("axis")));
    case Op::EmbeddingLookup: return when(0, extent(1, 0));
    case Op::Split:
    case Op::ScatterNd: return when(0, 1);
    case Op::SplitV:
    case Op::DynamicUpdateSlice: return when(2, 1);
    case Op::GatherNd:
    case Op::Slice:
    case Op::ExpandDims:
    case Op::ArgMax:
    case Op::ArgMin:
    case Op::Cumsum:
    case Op::ReverseV2:
    case Op::SegmentSum:
    case Op::Mean:
    case Op::Sum:
    case Op::ReduceMax:
    case Op::ReduceMin:
    case Op::ReduceProd:
    case Op::ReduceAny:
    case Op::ReduceAll: return when(1, 1);
    default: return std::nullopt;
    }
}

/// The fewest choices that any use of the tensor allows, also after it is reshaped or cast.
std::optional<int64_t> indexBoundOf(const Model& model, TensorId id)
{
    const Subgraph& subgraph = model.subgraphs[id.subgraph];
    std::set<int> carriers{id.tensor};
    std::optional<int64_t> bound;
    for (const Operator& node : subgraph.operators) {
        const Op op = model.operatorCodes[node.code].op;
        for (int operand = 0; operand < std::ssize(node.inputs); ++operand) {
            if (!carriers.contains(node.inputs[operand])) {
                continue;
            }
            if (const std::optional<int64_t> choices = choicesFor(subgraph, node, op, operand)) {
                bound = std::min(bound.value_or(*choices), *choices);
            } else if (operand == 0 && keepsValues(op) && !node.outputs.empty() && node.outputs[0] >= 0) {
                carriers.insert(node.outputs[0]);
            }
        }
    }
    return bound;
}

IntegerRange integerRangeFor(const Model& model, TensorId id)
{
    const DataType type = model.at(id).type;
    if (type == DataType::Bool) {
        return {0, 1};
    }
    if (const std::optional<int64_t> bound = indexBoundOf(model, id)) {
        return {0, std::clamp<int64_t>(*bound - 1, 0, rangeOf(type).max)};
    }
    // Narrow integers are pixels or sound; wide ones are sizes, counts and divisors.
    return bitsOf(type) <= 16 ? rangeOf(type) : IntegerRange{1, 3};
}

Tensor randomReals(const TensorInfo& info, const Shape& shape, std::mt19937_64& generator)
{
    constexpr double kCoarsestStep = 1.0 / 64;
    const RealMapping mapping(info, shape);
    double low = 0;
    double high = 1;
    if (mapping.isQuantized() && shape.count() > 0) {
        const double step = mapping.scaleAt(0);
        const double lowest = mapping.toReal(static_cast<double>(rangeOf(info.type).min), 0);
        const double highest = mapping.toReal(static_cast<double>(rangeOf(info.type).max), 0);
        if (step > kCoarsestStep || lowest > 0 || highest + step < 1) {
            low = lowest;
            high = highest;
        }
    }
    Tensor real = Tensor::uninitialized(DataType::Float32, shape);
    // The standard distributions differ between libraries; the generator does not.
    for (float& value : real.mutableValues<float>()) {
        value = static_cast<float>(low + (high - low) * static_cast<double>(generator() >> 40) * 0x1p-24);
    }
    return mapping.isQuantized() ? real : converted(real, info.type);
}

Tensor randomWords(const Shape& shape, std::mt19937_64& generator)
{
    constexpr std::array<std::string_view, 8> kWords{"the", "good", "film", "is", "not", "very", "long", "today"};
    constexpr int64_t kMostWords = int64_t{1} << 24;
    require(shape.count() <= kMostWords, "{} random strings are over the limit of {}", shape.count(), kMostWords);
    std::vector<std::string_view> words(shape.count());
    for (std::string_view& word : words) {
        word = kWords[generator() % kWords.size()];
    }
    return Tensor::ofStrings(shape, words);
}

} // namespace

Tensor randomValues(const Model& model, TensorId id, const Shape& shape, uint64_t seed)
{
    const TensorInfo& info = model.at(id);
    const std::vector<int>& inputs = model.subgraphs[id.subgraph].inputs;
    const auto position = static_cast<uint64_t>(std::ranges::find(inputs, id.tensor) - inputs.begin());
    std::seed_seq words{seed & 0xffffffff, seed >> 32, position};
    std::mt19937_64 generator(words);

    if (info.type == DataType::String) {
        return randomWords(shape, generator);
    }
    if (isFloat(info.type) || isComplex(info.type) || RealMapping(info, shape).isQuantized()) {
        return randomReals(info, shape, generator);
    }
    Tensor values = Tensor::zeros(info.type, shape);
    if (isNumeric(info.type)) {
        const auto [min, max] = integerRangeFor(model, id);
        for (int64_t i = 0; i < values.count(); ++i) {
            setInteger(values, i, min + static_cast<int64_t>(generator() % (max - min + 1)));
        }
    }
    return values;
}

} // namespace tensorstep
