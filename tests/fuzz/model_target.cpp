#include "core/analysis/diagnosis/diagnosis.h"
#include "core/analysis/explain/explain.h"
#include "core/analysis/memory/memory.h"
#include "core/analysis/profile/cost.h"
#include "core/analysis/results/predictions.h"
#include "core/analysis/statistics/statistics.h"
#include "core/analysis/targets/micro_resolver.h"
#include "core/analysis/targets/registrations.h"
#include "core/debug/debugger.h"
#include "core/debug/value_summary.h"
#include "core/flex/custom_options.h"
#include "core/io/input_source.h"
#include "core/layout/scene.h"
#include "core/layout/structure.h"
#include "core/model/byte_map.h"
#include "core/model/open_model.h"
#include "core/runtime/tensor_memory.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scenarios.h"

#include <mutex>
#include <thread>

namespace tensorstep::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kSteps = 200;
constexpr int64_t kTensorBytes = int64_t{1} << 20;
/// Larger values would take most of the time to make and to summarize.
constexpr int64_t kExaminedElements = 1024;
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
    static const Resolver kFast = Engine({.flex = FlexMode::Native}).resolver();
    static const Resolver kReference = Engine({.referenceKernels = true, .flex = FlexMode::Native}).resolver();
    return reference ? kReference : kFast;
}

void analyse(const ModelPtr& model)
{
    const ByteMap map(model);
    map.ownerAt(map.size() / 2);
    const SupportTable support = supportTableOf(*model, resolverFor(false));
    for (const auto target : kRuntimes) {
        registrationReport(*model, support, target);
    }
    rankFindings(*model, {checkFile(*model, support), checkWeights(*model)});
    succeeds([&] { analyzeMemory(*model, 0); });
    for (int subgraph = 0; subgraph < std::ssize(model->subgraphs); ++subgraph) {
        const Subgraph& graph = model->subgraphs[subgraph];
        subgraphCost(*model, subgraph);
        layout::buildScene(model, {.subgraph = subgraph, .grouping = layout::groupByStructure(*model, subgraph)});
        for (int node = 0; node < std::ssize(graph.operators); ++node) {
            describeCustomOptions(*model, {subgraph, node});
        }
    }
}

/// The bytes of the inputs end the file, the first input last, so that mutation reaches their values too.
std::vector<Tensor> inputsOf(const Model& model)
{
    std::vector<Tensor> inputs;
    ByteSpan rest = model.bytes;
    for (const int tensor : model.subgraphs[0].inputs) {
        const TensorId id{0, tensor};
        const TensorInfo& info = model.at(id);
        Tensor& input =
            inputs.emplace_back(info.shape.count() <= kExaminedElements ? prepareInput(model, id, {}, 1, {}).value
                                                                        : Tensor::zeros(info.type, info.shape));
        if (const size_t size = input.bytes().size(); bitsOf(input.type()) > 0 && size <= rest.size()) {
            input = Tensor::copyOf(input.type(), input.shape(), rest.last(size));
            rest = rest.first(rest.size() - size);
        }
    }
    return inputs;
}

/// A step turns every exception into a message. One from the standard library means that a check is missing.
void rejectLibraryMessage(const Model& model, const std::string& message)
{
    for (const char* sign : {"vector::", "basic_string::", "map::at", "bad optional access", "std::get", "std::bad_"}) {
        // The fuzzer learns these words, and puts them into names.
        if (message.find(sign) != std::string::npos && asText(model.bytes).find(sign) == std::string::npos) {
            throw std::logic_error(message);
        }
    }
}

void inspect(Debugger& debugger, TensorId id, const CancelFlag& cancel)
{
    const Model& model = debugger.model();
    const Tensor value = debugger.value(id, cancel);
    if (value && value.count() <= kExaminedElements) {
        const RealMapping mapping(model, id, value.shape());
        summarize(value, mapping);
        computeStatistics(RealNumbers(value, mapping, model.at(id).quantization), cancel);
        topValues(model, id, value, labelsFor(model, id), 2);
        const auto read = [&](TensorId operand) { return debugger.value(operand, cancel); };
        explainValue(model, debugger.execution(), read, {id, value.count() - 1}, cancel);
    }
}

void run(const ModelPtr& model, bool reference, const std::vector<Tensor>& inputs, const CancelFlag& cancel)
{
    Debugger debugger(
        test::loadedOn(model, inputs, {.referenceKernels = reference, .flex = FlexMode::Native, .stepLimit = kSteps}));
    rejectLibraryMessage(*model, debugger.run({}, cancel).message);
    if (reference) {
        debugger.stepBack(cancel);
        return;
    }
    for (int tensor = 0; tensor < std::ssize(model->subgraphs[0].tensors); ++tensor) {
        succeeds([&] { inspect(debugger, {0, tensor}, cancel); });
    }
}

/// From the same values, both sets of kernels must give the same integers. Ends once their floats part.
void compareKernels(const ModelPtr& model, const std::vector<Tensor>& inputs, const CancelFlag& cancel)
{
    Interpreter fast(model, resolverFor(false));
    Interpreter reference(model, resolverFor(true));
    fast.begin(inputs);
    reference.begin(inputs);
    for (int64_t step = 0; step < kSteps && !fast.finished(); ++step) {
        const StepResult result = fast.step(cancel);
        if (result.fault || reference.step(cancel).fault) {
            return;
        }
        if (!result.completed) {
            continue;
        }
        for (const int tensor : model->at(*result.completed).outputs) {
            const TensorId id{result.completed->subgraph, tensor};
            if (const Tensor value = tensor >= 0 ? fast.value(id) : Tensor(); value && value != reference.value(id)) {
                if (isInteger(value.type())) {
                    throw std::logic_error(fmt::format("the kernel sets disagree on tensor {}", tensor));
                }
                return;
            }
        }
    }
}

void diagnose(const ModelPtr& model, const std::vector<Tensor>& inputs, const CancelFlag& cancel)
{
    rankFindings(*model,
                 {checkValues(test::loadedOn(model, inputs, {.flex = FlexMode::Native, .stepLimit = kSteps}), cancel)});
}

/// A field of a table, a vector of numbers, or what follows the model; empty for a part that holds none.
std::span<uint8_t> numbersOfSomePart(std::span<uint8_t> bytes, const ByteMap& map, std::mt19937_64& random)
{
    const ByteMap::Range range = map.rangeAt(static_cast<int64_t>(random() % bytes.size()));
    if (range.category == ByteCategory::Names || range.category == ByteCategory::Vtables) {
        return {};
    }
    const std::vector<ByteMap::Field> fields =
        range.part >= 0 ? map.fieldsOf(range.part) : std::vector<ByteMap::Field>();
    if (!fields.empty()) {
        const ByteMap::Field& field = fields[random() % fields.size()];
        const bool leadsToChild = std::ranges::any_of(map.childrenOf(range.part),
                                                      [&](int child) { return map.labelOf(child) == field.name; });
        return bytes.subspan(field.begin, leadsToChild ? 0 : field.end - field.begin);
    }
    const bool holdsNumbers = range.part >= 0 ? !map.hasChildren(range.part) : range.end == map.size();
    return bytes.subspan(range.begin, holdsNumbers ? range.end - range.begin : 0);
}

/// Changes one extent in every shape that has it, so that operands still agree. Returns false when there is none.
bool replaceExtent(std::span<uint8_t> bytes, const ByteMap& map, std::mt19937_64& random)
{
    constexpr int64_t kWord = sizeof(int32_t);
    constexpr std::array<int32_t, 8> kExtents{0, 0, 0, 1, 17, 67, 1 << 28, INT32_MAX};
    std::vector<uint8_t*> extents;
    for (int64_t offset = 0; offset < map.size(); offset = map.rangeAt(offset).end) {
        if (const ByteMap::Range range = map.rangeAt(offset); range.part >= 0 && map.labelOf(range.part) == "shape") {
            for (int64_t word = range.begin + kWord; word + kWord <= range.end; word += kWord) {
                extents.push_back(&bytes[word]);
            }
        }
    }
    for (uint64_t left = 1 + random() % 2; left > 0 && !extents.empty(); --left) {
        const auto old = loadUnaligned<int32_t>(extents[random() % extents.size()]);
        const int32_t replacement = kExtents[random() % kExtents.size()];
        for (uint8_t* extent : extents) {
            if (loadUnaligned<int32_t>(extent) == old) {
                copyBytes(extent, &replacement, kWord);
            }
        }
    }
    return !extents.empty();
}

} // namespace

void mutateModel(std::span<uint8_t> bytes, std::mt19937_64& random)
{
    std::optional<ByteMap> map;
    succeeds([&] { map.emplace(openModelFromMemory({bytes.begin(), bytes.end()}, "model")); });
    std::span<uint8_t> numbers;
    if (map && map->size() == std::ssize(bytes) && random() % 8 != 0) {
        if (random() % 4 == 0 && replaceExtent(bytes, *map, random)) {
            return;
        }
        for (int attempt = 0; attempt < 20 && numbers.empty(); ++attempt) {
            numbers = numbersOfSomePart(bytes, *map, random);
        }
    }
    mutateNumbers(numbers.empty() ? bytes : numbers, random);
}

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
    const std::vector<Tensor> inputs = inputsOf(*model);
    try {
        run(model, false, inputs, watchdog.restart());
        run(model, true, inputs, watchdog.restart());
        compareKernels(model, inputs, watchdog.restart());
        diagnose(model, inputs, watchdog.restart());
    } catch (const Cancelled&) {
        return;
    }
}

} // namespace tensorstep::fuzz
