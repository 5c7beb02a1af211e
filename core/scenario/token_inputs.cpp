#include "core/scenario/token_inputs.h"

#include "core/io/data_file.h"
#include "core/io/fit_value.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <cmath>
#include <numeric>

namespace tensorstep {
namespace {

/// LiteRT-LM's values. They are finite, so that a row that is all hidden gives no NaN.
constexpr float kHiddenFloat = -0.7F * std::numeric_limits<float>::max();
constexpr float kHiddenHalf = -45824;

PreparedInput causalMask(const Model& model, TensorId id, const Shape& shape, int64_t start, int64_t index)
{
    require(shape.rank() >= 2, "a causal mask has rows and columns, but its shape is {}", shape);
    const DataType type = model.at(id).type;
    const RealMapping mapping(model, id, shape);
    const bool isAdded = isFloat(type) || mapping.isQuantized();
    const float shown = isAdded ? 0 : 1;
    const float hidden = !isAdded ? 0 : type == DataType::Float16 ? kHiddenHalf : kHiddenFloat;
    const int64_t columns = shape.back();
    const int64_t rows = shape[shape.rank() - 2];
    const int64_t first = checkedSum(start, checkedProduct(index, rows));
    Tensor real = Tensor::uninitialized(DataType::Float32, shape);
    for (int64_t element = 0; float& value : real.mutableValues<float>()) {
        value = element % columns - element / columns % rows <= first ? shown : hidden;
        ++element;
    }
    if (!mapping.isQuantized()) {
        return fitType(model, id, real, Meaning::Real);
    }
    // The lowest stored number hides a column, which is no clipping to report.
    const Tensor stored = mapping.quantize(real, type);
    return {stored, mapping.dequantize(stored)};
}

} // namespace

PreparedInput tokenInput(const Model& model, TensorId id, const Shape& shape, const InputSource& source, int64_t index,
                         const Origin& origin)
{
    return naming(describe(id.tensor, model.at(id)), [&] {
        if (source.kind == InputSource::Kind::CausalMask) {
            return causalMask(model, id, shape, source.start, index);
        }
        Tensor numbers = Tensor::zeros(DataType::Int64, shape);
        const std::span<int64_t> values = numbers.mutableValues<int64_t>();
        if (source.kind == InputSource::Kind::Positions) {
            const int64_t end = checkedSum(source.start, checkedProduct(index + 1, shape.count()));
            std::iota(values.begin(), values.end(), end - shape.count());
        } else if (const auto fed = origin.fed.find(source.key); fed != origin.fed.end()) {
            std::ranges::fill(values, highestOf(lastRowOf(model, fed->second.output, fed->second.value), 1)[0]);
        }
        return fitType(model, id, numbers, Meaning::Stored);
    });
}

std::vector<double> lastRowOf(const Model& model, TensorId id, const Tensor& value)
{
    require(value && value.rank() > 0 && value.count() > 0 && isNumeric(value.type()), "{} holds no scores",
            describe(id.tensor, model.at(id)));
    std::vector<double> row(value.shape().back());
    readNumbers(RealMapping(model, id, value.shape()).dequantize(value), value.count() - std::ssize(row), row);
    return row;
}

std::vector<int64_t> highestOf(const std::vector<double>& scores, int64_t count)
{
    std::vector<int64_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    const auto end = order.begin() + std::min(count, std::ssize(order));
    std::ranges::partial_sort(order, end, {}, [&](int64_t index) {
        const bool isNan = std::isnan(scores[index]);
        return std::tuple(isNan, isNan ? 0 : -scores[index], index);
    });
    return {order.begin(), end};
}

} // namespace tensorstep
