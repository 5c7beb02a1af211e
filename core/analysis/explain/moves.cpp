// Operators that only copy elements. To find a copy's source, the real kernel runs on tensors of element numbers.

#include "core/analysis/explain/subject.h"
#include "core/base/text.h"
#include "core/kernels/support/broadcast.h"
#include "core/kernels/support/kernel.h"
#include "core/model/data_movement.h"

#include <numeric>

namespace tensorstep::explaining {
namespace {

/// Numbering takes four bytes for each input and output element.
constexpr int64_t kMostNumbered = int64_t{1} << 27;

struct Source {
    int position = 0;
    int64_t element = 0;
};

/// Nothing when the operator filled the element in.
std::optional<Source> sourceByNumbering(const Subject& subject, const std::vector<int>& copied)
{
    std::vector<TrialInput> inputs;
    std::ranges::transform(subject.inputs, std::back_inserter(inputs),
                           [](const Tensor& value) { return TrialInput{value}; });
    // From 1, because what is filled in is 0.
    int64_t next = 1;
    for (const int position : copied) {
        const Tensor& value = subject.inputs[position];
        if (std::max(next + value.count(), subject.output.count()) > kMostNumbered) {
            throw NotCovered(fmt::format("it moves more than {} elements", formatCount(kMostNumbered)));
        }
        inputs[position].value = Tensor::uninitialized(DataType::Int32, value.shape());
        const std::span<int32_t> numbers = inputs[position].value.mutableValues<int32_t>();
        std::iota(numbers.begin(), numbers.end(), static_cast<int32_t>(next));
        next += value.count();
    }
    const Tensor moved = subject.runKernel(inputs, subject.options(), {.type = DataType::Int32});
    int64_t number = integerAt(elementsOf(moved, {&subject.request.element, 1}), 0) - 1;
    for (size_t i = 0; number >= 0 && i < copied.size(); number -= subject.inputs[copied[i++]].count()) {
        if (number < subject.inputs[copied[i]].count()) {
            return Source{copied[i], number};
        }
    }
    return std::nullopt;
}

/// GATHER and EMBEDDING_LOOKUP read tables that are too large to number, and their index is an operand worth showing.
Source sourceByIndex(const Subject& subject, int table, Derivation& derivation)
{
    const Shape& shape = subject.inputs[table].shape();
    const Tensor& indices = subject.inputs.at(1 - table);
    const int axis = kernels::resolveAxis(subject.options().integer("axis"), shape.rank());
    const int64_t given = subject.options().integer("batch_dims");
    const auto batchAxes = static_cast<int>(given < 0 ? given + indices.rank() : given);
    const int64_t length = shape.count(axis + 1, shape.rank());
    const int64_t indicesPerBatch = indices.shape().count(batchAxes, indices.rank());
    const int64_t slice = subject.element() / length;
    const int64_t outer = slice / indicesPerBatch;
    const int64_t index = outer / shape.count(batchAxes, axis) * indicesPerBatch + slice % indicesPerBatch;
    derivation.operands.push_back(subject.operand(1 - table, index));
    return {table, (outer * shape[axis] + integerAt(indices, index)) * length + subject.element() % length};
}

void addCondition(const Subject& subject, Derivation& derivation)
{
    const Shape& condition = subject.inputs[0].shape();
    const Shape& output = subject.output.shape();
    const bool picksRows = subject.op() == Op::Select && condition.rank() == 1 && output.rank() > 1;
    derivation.operands.push_back(
        subject.operand(0, picksRows ? subject.element() / output.count(1, output.rank())
                                     : kernels::Broadcast({condition, output}).inputsAt(subject.element())[0]));
}

std::optional<Source> copiedSourceOf(const Subject& subject, const std::vector<int>& copied, Derivation& derivation)
{
    switch (subject.op()) {
    case Op::Reshape:
    case Op::Squeeze:
    case Op::ExpandDims:
    case Op::Densify: return Source{0, subject.element()};
    case Op::Gather:
    case Op::EmbeddingLookup: return sourceByIndex(subject, copied.front(), derivation);
    case Op::Select:
    case Op::SelectV2: addCondition(subject, derivation); break;
    default: break;
    }
    return sourceByNumbering(subject, copied);
}

void explainFilling(const Subject& subject, Derivation& derivation)
{
    const bool storesZero =
        subject.op() == Op::MatrixDiag || (subject.op() == Op::SpaceToBatchNd && subject.numerics == Numerics::Tflm);
    const int64_t zeroPoint = storesZero ? 0 : subject.outputInfo().quantization.zeroPoint();
    const DataType type = subject.output.type();
    if (type == DataType::String) {
        derivation.recomputed = Tensor::ofStrings({1}, std::vector<std::string>(1));
    } else {
        derivation.recomputed = isInteger(type) ? subject.integerResult(zeroPoint) : Tensor::zeros(type, {1});
    }
    derivation.summary = "No input element lands here, so the operator fills it in.";
    derivation.steps.push_back(
        {"Filling", zeroPoint != 0 ? "the zero point" : "zero", elementText(derivation.recomputed, 0)});
}

void explainCopy(const Subject& subject, const Source& source, Derivation& derivation)
{
    const ElementValue copied = subject.operand(source.position, source.element);
    derivation.operands.insert(derivation.operands.begin(), copied);
    derivation.summary = "A copy of one input element.";
    TrialInput picked = subject.pick(source.position, source.element);
    derivation.recomputed = picked.value;
    derivation.steps.push_back({"Copy", fmt::format("of {} {}", copied.role, copied.coordinates), copied.stored});

    const Quantization& target = subject.outputInfo().quantization;
    const float scale = picked.quantization.scale();
    if (subject.op() == Op::Concatenation && picked.value.type() == DataType::UInt8 &&
        (scale != target.scale() || picked.quantization.zeroPoint() != target.zeroPoint())) {
        derivation.recomputed = subject.runKernel({picked}, {});
        derivation.steps.push_back(
            {"Rescaled",
             fmt::format("{} × {} / {}, rounded, plus the zero point {}",
                         centredText(integerAt(picked.value, 0), picked.quantization.zeroPoint()), scale,
                         target.scale(), target.zeroPoint()),
             elementText(derivation.recomputed, 0)});
    } else if (picked.value.type() != subject.output.type()) {
        // A lookup in a quantized table, which has no zero point.
        picked.value = picked.value.reshaped({1, 1});
        derivation.recomputed = subject.runKernel({{Tensor::of<int32_t>({1}, {0})}, picked}, {}).reshaped({1});
        derivation.steps.push_back(
            {"Dequantized", fmt::format("times the scale {}", scale), elementText(derivation.recomputed, 0)});
    }
}

} // namespace

bool explainMove(const Subject& subject, Derivation& derivation)
{
    std::vector<int> copied = copiedInputs(subject.op(), static_cast<int>(subject.inputs.size()));
    std::erase_if(copied, [&](int position) { return !subject.hasInput(position); });
    if (copied.empty()) {
        return false;
    }
    if (!isNumeric(subject.output.type()) && subject.output.type() != DataType::String) {
        throw NotCovered(fmt::format("it moves {} values", subject.output.type()));
    }
    if (const std::optional<Source> source = copiedSourceOf(subject, copied, derivation)) {
        explainCopy(subject, *source, derivation);
    } else {
        explainFilling(subject, derivation);
    }
    return true;
}

} // namespace tensorstep::explaining
