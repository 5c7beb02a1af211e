#include "core/analysis/cost.h"
#include "core/analysis/registrations.h"
#include "core/analysis/statistics.h"
#include "core/debug/debugger.h"
#include "core/debug/value_summary.h"
#include "core/flex/custom_options.h"
#include "core/io/input_source.h"
#include "core/io/predictions.h"
#include "core/layout/scene.h"
#include "core/model/byte_map.h"
#include "core/model/open_model.h"
#include "core/runtime/tensor_memory.h"
#include "tests/fuzz/targets.h"

#include <mutex>
#include <thread>

namespace tensorstep::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kSteps = 200;
constexpr int64_t kTensorBytes = int64_t{1} << 20;
constexpr auto kRunTime = std::chrono::milliseconds(100);

/// Cancels a run that takes too long. One thread serves all runs, since starting one costs more than most runs do.
class Watchdog {
public:
    const CancelFlag& restart()
    {
        const std::scoped_lock lock(mutex_);
        deadline_ = Clock::now() + kRunTime;
        cancel_.clear();
        return cancel_;
    }

private:
    void watch(const std::stop_token& stop)
    {
        while (!stop.stop_requested()) {
            std::this_thread::sleep_for(kRunTime / 2);
            if (const std::scoped_lock lock(mutex_); Clock::now() > deadline_) {
                cancel_.request();
            }
        }
    }

    std::mutex mutex_;
    Clock::time_point deadline_;
    CancelFlag cancel_;
    std::jthread thread_{[this](const std::stop_token& stop) { watch(stop); }};
};

class SmallTensors {
public:
    SmallTensors() = default;
    SmallTensors(const SmallTensors&) = delete;
    SmallTensors& operator=(const SmallTensors&) = delete;
    ~SmallTensors() { tensor_memory::exchangeTotalLimit(earlier_); }

private:
    int64_t earlier_ = tensor_memory::exchangeTotalLimit(tensor_memory::liveBytes() + kTensorBytes);
};

const Resolver& resolverFor(bool reference)
{
    static const Resolver kFast = makeResolver({.flex = FlexMode::Native});
    static const Resolver kReference = makeResolver({.referenceKernels = true, .flex = FlexMode::Native});
    return reference ? kReference : kFast;
}

void analyse(const ModelPtr& model)
{
    const ByteMap map(model);
    map.ownerAt(map.size() / 2);
    const SupportTable support = supportTableOf(*model, resolverFor(false));
    for (const auto target : {tensorstep::Target::LiteRt, tensorstep::Target::Micro, tensorstep::Target::Gpu}) {
        registrationReport(*model, support, target);
    }
    for (int subgraph = 0; subgraph < std::ssize(model->subgraphs); ++subgraph) {
        const Subgraph& graph = model->subgraphs[subgraph];
        subgraphCost(*model, subgraph);
        layout::buildScene(model, {.subgraph = subgraph, .grouping = layout::groupByNames(graph)});
        for (int node = 0; node < std::ssize(graph.operators); ++node) {
            describeCustomOptions(*model, {subgraph, node});
        }
    }
}

/// The bytes of the inputs end the file, the first input last, so that mutation reaches their values too.
std::vector<Tensor> inputsFromTail(const Model& model, std::vector<Tensor> inputs)
{
    ByteSpan rest = model.bytes;
    for (Tensor& input : inputs) {
        if (const size_t size = input.bytes().size(); bitsOf(input.type()) > 0 && size <= rest.size()) {
            input = Tensor::copyOf(input.type(), input.shape(), rest.last(size));
            rest = rest.first(rest.size() - size);
        }
    }
    return inputs;
}

/// A step turns every exception into a message. One from the standard library means that a check is missing.
void rejectLibraryMessage(const std::string& message)
{
    for (const char* sign : {"vector::", "basic_string::", "map::at", "bad optional access", "std::get", "std::bad_"}) {
        if (message.find(sign) != std::string::npos) {
            throw std::logic_error(message);
        }
    }
}

void inspect(Debugger& debugger, TensorId id, const CancelFlag& cancel)
{
    const Model& model = debugger.model();
    const Tensor value = debugger.value(id, cancel);
    if (value) {
        const RealMapping mapping(model, id, value.shape());
        summarize(value, mapping);
        computeStatistics(RealNumbers(value, mapping, model.at(id).quantization), cancel);
        topValues(model, id, value, labelsFor(model, id), 2);
    }
}

void run(const ModelPtr& model, bool reference, const std::vector<Tensor>& inputs, const CancelFlag& cancel)
{
    Debugger debugger(model, resolverFor(reference), {});
    debugger.setStepLimit(kSteps);
    debugger.begin(0, inputs);
    rejectLibraryMessage(debugger.run({}, cancel).message);
    if (reference) {
        debugger.stepBack(cancel);
        return;
    }
    for (int tensor = 0; tensor < std::ssize(model->subgraphs[0].tensors); ++tensor) {
        succeeds([&] { inspect(debugger, {0, tensor}, cancel); });
    }
}

} // namespace

void exerciseModel(ByteSpan bytes)
{
    static Watchdog watchdog;
    const SmallTensors bound;
    const ModelPtr model = openModelFromMemory({bytes.begin(), bytes.end()}, "model");
    // Whatever opens must draw.
    try {
        analyse(model);
    } catch (const Error& error) {
        throw std::logic_error(error.what());
    }
    const std::vector<Tensor> inputs = inputsFromTail(*model, prepareInputs(*model, 0, {}, 1, {}).values);
    for (const bool reference : {false, true}) {
        try {
            run(model, reference, inputs, watchdog.restart());
        } catch (const Cancelled&) {
            return;
        }
    }
}

} // namespace tensorstep::fuzz
