// Reductions over a sliding window of any rank. They fold whole arrays: for each place in the window, in row-major
// order, the elements that all windows have there are combined with the results so far.

#include "core/kernels/support/combiner.h"
#include "core/kernels/support/margins.h"
#include "core/kernels/support/moving.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

class Windows {
public:
    /// Each list has a positive entry for every axis of `input`.
    Windows(const Shape& input, Shape window, std::span<const int64_t> strides, std::span<const int64_t> dilations)
        : window_(std::move(window)), corners_(input), steps_(input.strides())
    {
        for (int axis = 0; axis < input.rank(); ++axis) {
            const int64_t room = input[axis] - 1 - checkedProduct(window_[axis] - 1, dilations[axis]);
            corners_.slice(axis, 0, room < 0 ? 0 : room / strides[axis] + 1, strides[axis]);
            steps_[axis] *= dilations[axis];
        }
    }

    const Shape& outputShape() const { return corners_.shape; }
    int64_t places() const { return outputShape().count() > 0 ? window_.count() : 0; }

    /// The element at one place of every window.
    View at(int64_t place) const
    {
        View view = corners_;
        const std::vector<int64_t> coordinates = window_.coordinatesOf(place);
        for (int axis = 0; axis < window_.rank(); ++axis) {
            view.offset += coordinates[axis] * steps_[axis];
        }
        return view;
    }

private:
    Shape window_;
    View corners_;
    std::vector<int64_t> steps_;
};

const Tensor& initialValue(const Node& node)
{
    node.requireInputType(1, node.input(0).type());
    return singleOperand(node, 1);
}

constexpr Types kCombinable = F32 | F64 | I8 | U8 | I16 | I32 | I64 | Bool;

void outputCombined(Node& node, const Cells& input, const Windows& windows, Combination combination)
{
    const Combiner combine = combinerFor(combination, input.tensor().type());
    const View whole(windows.outputShape());
    Assembly result = Assembly::filled(whole.shape, initialValue(node));
    Assembly next(input.tensor().type(), whole.shape);
    for (int64_t place = 0; place < windows.places(); ++place) {
        node.pollCancel();
        // The new element is the target because, next to a NaN, the stock runtime keeps the later operand.
        next.copy(input, windows.at(place), whole);
        combine(next.data(), result.data(), whole.shape.count());
        std::swap(result, next);
    }
    node.setOutput(0, result.finish());
}

void reduceWindow(Node& node)
{
    const Tensor& input = node.input(0);
    const int64_t function = node.options().integer("reduce_function");
    require(function >= static_cast<int>(Combination::Add) && function <= static_cast<int>(Combination::Any),
            "its option reduce_function is {}, which names no function", function);
    const auto list = [&](int position) { return vectorOperand(node, position, input.rank(), 1); };
    const Windows windows(input.shape(), Shape(list(2)), list(3), list(4));
    outputCombined(node, input, windows, static_cast<Combination>(function));
}

/// An option with `length` entries, or an absent one, which is `absent` throughout.
std::vector<int64_t> listOption(const Node& node, const char* name, int64_t length, int64_t absent)
{
    const std::span<const int64_t> given = node.options().integers(name);
    require(given.empty() || std::ssize(given) == length, "its option {} has {} entries, expected {}", name,
            given.size(), length);
    return given.empty() ? std::vector<int64_t>(length, absent) : std::vector<int64_t>(given.begin(), given.end());
}

std::vector<int64_t> sizesOption(const Node& node, const char* name)
{
    std::vector<int64_t> sizes = listOption(node, name, node.input(0).rank(), 1);
    for (const int64_t size : sizes) {
        require(size > 0, "its option {} holds {}, expected at least 1", name, size);
    }
    return sizes;
}

struct Fold {
    Tensor input;
    Windows windows;
    int64_t body = 0;
};

void foldFrom(Node& node, const std::shared_ptr<const Fold>& fold, int64_t place, const Tensor& soFar)
{
    if (place == fold->windows.places()) {
        node.setOutput(0, soFar);
        return;
    }
    const auto next = [fold, place](Node& caller, const std::vector<Tensor>& results) {
        foldFrom(caller, fold, place + 1,
                 elementwiseResult(fold->body, results, fold->input.type(), fold->windows.outputShape()));
    };
    node.call(fold->body, {soFar, extract(fold->input, fold->windows.at(place))}, next, place);
}

bool anyNumber(const Tensor& tensor, bool (*test)(double))
{
    for (int64_t i = 0; isFloat(tensor.type()) && i < tensor.count(); ++i) {
        if (test(numberAt(tensor, i))) {
            return true;
        }
    }
    return false;
}

/// The stock runtime never runs the body: it applies the plain function that the body's one operator is named for.
/// Returns that function where running the operator would not do the same, because it lacks the type or takes it for
/// quantized, clamps infinities, or keeps the other operand next to a NaN.
std::optional<Combination> insteadOfBody(const Node& node, int64_t body)
{
    const Model* model = node.model();
    const DataType type = node.input(0).type();
    if (model == nullptr || body < 0 || body >= std::ssize(model->subgraphs) ||
        model->subgraphs[body].operators.size() != 1 || !kCombinable.contains(type)) {
        return std::nullopt;
    }
    const auto onlyIf = [](bool differs, Combination plain) { return differs ? std::optional(plain) : std::nullopt; };
    const auto meets = [&](bool (*test)(double)) {
        return anyNumber(node.input(0), test) || anyNumber(node.input(1), test);
    };
    const auto isInfinite = [](double value) { return std::isinf(value); };
    const auto isNan = [](double value) { return std::isnan(value); };
    const bool lacksOrder = (F64 | Bool).contains(type);
    const bool lacksArithmetic = lacksOrder || (I8 | U8).contains(type);
    switch (model->codeOf({static_cast<int>(body), 0}).op) {
    case Op::Add: return onlyIf(lacksArithmetic || meets(isInfinite), Combination::Add);
    case Op::Mul: return onlyIf(lacksArithmetic || meets(isInfinite), Combination::Multiply);
    case Op::Minimum: return onlyIf(lacksOrder, Combination::Minimum);
    case Op::Maximum: return onlyIf(lacksOrder, Combination::Maximum);
    case Op::StablehloMinimum: return onlyIf(meets(isNan), Combination::Minimum);
    case Op::StablehloMaximum: return onlyIf(meets(isNan), Combination::Maximum);
    default: return std::nullopt;
    }
}

void stablehloReduceWindow(Node& node)
{
    const int rank = node.input(0).rank();
    std::vector<Margin> margins = marginsOfPairs(listOption(node, "padding", 2 * rank, 0));
    const std::vector<int64_t> spacing = sizesOption(node, "base_dilations");
    for (int axis = 0; axis < rank; ++axis) {
        margins[axis].between = spacing[axis] - 1;
    }
    const Tensor input = padded(node.input(0), margins, initialValue(node));
    const Windows windows(input.shape(), Shape(sizesOption(node, "window_dimensions")),
                          sizesOption(node, "window_strides"), sizesOption(node, "window_dilations"));
    const int64_t body = node.options().integer("body_subgraph_index");
    if (const std::optional<Combination> plain = insteadOfBody(node, body)) {
        outputCombined(node, input, windows, *plain);
        return;
    }
    const auto fold = std::make_shared<const Fold>(Fold{input, windows, body});
    foldFrom(node, fold, 0, Assembly::filled(windows.outputShape(), initialValue(node)).finish());
}

} // namespace

void addReduceWindow(Registry& registry)
{
    registry.add(Op::ReduceWindow, {5, 1}, {{{kCombinable, kCombinable, I64, I64, I64}, kCombinable, reduceWindow}});
    registry.add(Op::StablehloReduceWindow, {2, 1}, {{{kMovable}, kMovable, stablehloReduceWindow}});
}

} // namespace tensorstep::kernels
