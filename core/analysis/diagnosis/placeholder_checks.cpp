#include "core/analysis/diagnosis/accuracy_checks.h"
#include "core/analysis/diagnosis/wording.h"
#include "core/base/list_text.h"
#include "core/scenario/player.h"

namespace tensorstep::diagnosis {
namespace {

/// Bounds the elements of an input that is tried.
constexpr double kLargestTrial = 1 << 20;

/// Tries other lengths for the resizable inputs of one invocation.
class LengthTrial {
public:
    LengthTrial(const LoadedScenario& scenario, int64_t invocation)
        : scenario_(scenario), subgraph_(scenario.at(invocation).subgraph)
    {
        const std::vector<int>& inputs = scenario.model()->subgraphs[subgraph_].inputs;
        const InputsPtr given = scenario.inputsOf({invocation});
        for (size_t position = 0; position < inputs.size(); ++position) {
            const TensorInfo& info = infoOf(inputs[position]);
            const Tensor& value = given->values[position];
            if (value && value.shape() == info.shape && info.shape.count() > 0 && shapeAt(info, 2) != info.shape) {
                open_.push_back(inputs[position]);
            }
        }
    }

    const std::vector<int>& openInputs() const { return open_; }
    const TensorInfo& infoOf(int tensor) const { return scenario_.model()->at(TensorId{subgraph_, tensor}); }

    /// Converters store 1 for an extent that is not known. A batch of 1 is no placeholder.
    static Shape shapeAt(const TensorInfo& info, int64_t length)
    {
        Shape shape = info.shape;
        const int first = shape.rank() > 1 && std::ranges::count(info.shapeSignature, -1) > 1 ? 1 : 0;
        for (int axis = first; axis < std::min(shape.rank(), info.shapeSignature.rank()); ++axis) {
            shape[axis] = info.shapeSignature[axis] < 0 && shape[axis] == 1 ? length : shape[axis];
        }
        return shape;
    }

    /// Found by doubling and halving, so a shorter one may work too. 0 when none does.
    int64_t workingLength(const CancelFlag& cancel) const
    {
        int64_t works = 2;
        while (isAffordable(works) && !runsAt(works, cancel)) {
            works *= 2;
        }
        if (!isAffordable(works)) {
            return 0;
        }
        for (int64_t fails = works / 2; works - fails > 1;) {
            const int64_t middle = fails + (works - fails) / 2;
            (runsAt(middle, cancel) ? works : fails) = middle;
        }
        return works;
    }

    /// On random values, so that only the shape differs between trials.
    bool runsAt(int64_t length, const CancelFlag& cancel) const
    {
        Invocation invocation{subgraph_};
        for (const int tensor : open_) {
            invocation.inputs[tensor] = {.shape = shapeAt(infoOf(tensor), length)};
        }
        try {
            Player player(scenario_.with({scenario_.model(), scenario_.scenario().engine, {invocation}}));
            // One element short of a window, a convolution runs, but gives nothing.
            return !player.play({}, cancel) &&
                   std::ranges::none_of(scenario_.model()->subgraphs[subgraph_].outputs, [&](int tensor) {
                       const Tensor value = player.interpreter().value({subgraph_, tensor});
                       return value && value.count() == 0;
                   });
        } catch (const Error&) {
            return false;
        }
    }

private:
    bool isAffordable(int64_t length) const
    {
        return std::ranges::all_of(open_, [&](int tensor) {
            double count = 1;
            for (const int64_t extent : shapeAt(infoOf(tensor), length)) {
                count *= static_cast<double>(extent);
            }
            return count <= kLargestTrial;
        });
    }

    const LoadedScenario& scenario_;
    int subgraph_;
    std::vector<int> open_;
};

} // namespace

void explainPlaceholder(const LoadedScenario& scenario, Finding& failure, const CancelFlag& cancel)
{
    // A failure at an element is about values, not shapes.
    if ((failure.kind != FindingKind::KernelFailure && failure.kind != FindingKind::BakedReshape) || failure.element) {
        return;
    }
    const LengthTrial trial(scenario, failure.invocation);
    if (trial.openInputs().empty() || trial.runsAt(1, cancel)) {
        return;
    }
    const int64_t length = trial.workingLength(cancel);
    if (length == 0) {
        return;
    }
    const int tensor = trial.openInputs().front();
    const TensorInfo& info = trial.infoOf(tensor);
    failure.cause = Cause::PlaceholderShape;
    failure.title = "Input was left at its placeholder shape";
    failure.message = sentence(fmt::format("the input {} is resizable ({}), and its stored shape {} is only a "
                                           "placeholder. With {}, the model runs. As it is: {}",
                                           describe(tensor, info), toCompactString(info.shapeSignature), info.shape,
                                           LengthTrial::shapeAt(info, length), failure.message));
    const auto option = [&](int input) {
        return fmt::format("--input-shape t{}={}", input,
                           listText(
                               LengthTrial::shapeAt(trial.infoOf(input), length),
                               [](int64_t extent) { return std::to_string(extent); }, "x"));
    };
    failure.advice = fmt::format("Resize the input to that or more: here {}, or give an array of that shape; in "
                                 "Python, interpreter.resize_tensor_input({}, {}) before allocate_tensors().",
                                 listText(trial.openInputs(), option, " "), tensor, LengthTrial::shapeAt(info, length));
}

} // namespace tensorstep::diagnosis
