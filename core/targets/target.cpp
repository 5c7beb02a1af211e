#include "core/targets/target.h"

#include "core/targets/gpu.h"
#include "core/targets/litert/litert.h"
#include "core/targets/micro/micro.h"
#include "core/targets/rules/dynamic_tensors.h"
#include "core/targets/task.h"
#include "core/targets/xnnpack.h"

#include <algorithm>

namespace tensorstep {
namespace {

using namespace targets;
using Effect = Refusal::Effect;
using NodeRefusals = std::vector<std::optional<Refusal>>;

/// The release whose XNNPACK the rules describe.
constexpr Release kXnnpackRelease{19};

constexpr std::array kNames{"litert", "tflm", "gpu", "xnnpack", "task"};

std::vector<BlockingCode> blockingCodesOf(const Model& model, Release release)
{
    std::vector<bool> used(model.operatorCodes.size());
    for (const Subgraph& subgraph : model.subgraphs) {
        for (const Operator& op : subgraph.operators) {
            used[op.code] = true;
        }
    }
    std::vector<BlockingCode> blocking;
    for (int index = 0; index < std::ssize(used); ++index) {
        const OperatorCode& code = model.operatorCodes[index];
        if (std::optional<Refusal> refusal = used[index] ? std::nullopt : loadingRefusalOf(code, release)) {
            refusal->reason += "; no node uses it, but every operator code is resolved while loading";
            refusal->remedy = "Remove the unused entry from operator_codes, or update the runtime.";
            blocking.push_back({index, code, *refusal});
        }
    }
    return blocking;
}

template <class Judge>
std::vector<NodeRefusals> judgeNodes(const Model& model, Judge judge)
{
    std::vector<NodeRefusals> refusals(model.subgraphs.size());
    for (int subgraph = 0; subgraph < std::ssize(refusals); ++subgraph) {
        const GraphFacts graph(model, subgraph);
        for (int node = 0; node < std::ssize(model.subgraphs[subgraph].operators); ++node) {
            refusals[subgraph].push_back(judge(NodeFacts(graph, node)));
        }
    }
    return refusals;
}

Refusal dynamicRefusal(const Model& model, NodeId id)
{
    const std::vector<int>& outputs = model.at(id).outputs;
    const int tensor = outputs.empty() ? -1 : outputs[0];
    return {Effect::Invalid,
            fmt::format("the GPU delegate cannot be applied{}: the output of {} is dynamic, so its size is known only "
                        "once it has run",
                        id.subgraph > 0 ? " to a subgraph" : "", describe(id, model.codeOf(id))),
            "Attempting to use a delegate that only supports static-sized tensors with a graph that has dynamic-sized "
            "tensors",
            "Give the model fixed input shapes and convert it again, or replace the operator with one of fixed size.",
            tensor >= 0 ? std::optional(TensorId{id.subgraph, tensor}) : std::nullopt,
            id};
}

void addXnnpack(const Model& model, TargetCheck& check)
{
    for (NodeId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        NodeRefusals verdict = judgeForXnnpack(model, id.subgraph);
        const auto isTaken = [&](int node) { return !verdict[node] || verdict[node]->stopsModel(); };
        for (Partition& each : delegatePartitions(model, id.subgraph, isTaken)) {
            check.partitions.push_back({std::move(each)});
        }
        for (id.node = 0; model.contains(id); ++id.node) {
            std::optional<Refusal>& refusal = check.nodes[id.subgraph][id.node];
            const OperatorCode& code = model.codeOf(id);
            // A custom operator needs no kernel once XNNPACK has it.
            if (refusal && (code.op != Op::Custom || !isTaken(id.node))) {
                continue;
            }
            refusal = std::move(verdict[id.node]);
            if (refusal && refusal->stopsModel()) {
                refusal->reason = fmt::format("XNNPACK takes this {} and then fails: {}", code.name(), refusal->reason);
                refusal->remedy += " Or create the interpreter without its default delegates.";
            } else if (refusal) {
                refusal->reason =
                    fmt::format("XNNPACK leaves {} to the built-in kernels: {}", code.name(), refusal->reason);
                refusal->remedy.clear();
            }
        }
    }
}

void addGpu(const Model& model, TargetCheck& check)
{
    const std::vector<std::optional<int>> dynamicNodes = firstDynamicNodes(model);
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        GraphFacts graph(model, subgraph);
        NodeRefusals& refusals = check.nodes[subgraph];
        std::vector<bool> taken(refusals.size());
        for (int index = 0; index < std::ssize(refusals); ++index) {
            const NodeFacts node(graph, index);
            if (gpuFolds(node)) {
                graph.folded[node.outputIndex(0)] = true;
            } else if (!refusals[index] || (node.code().op == Op::Custom && !node.code().customName.empty())) {
                refusals[index] = gpuRefusalOf(node);
                taken[index] = !refusals[index];
            }
        }
        if (dynamicNodes[subgraph]) {
            check.ofModel.push_back(dynamicRefusal(model, {subgraph, *dynamicNodes[subgraph]}));
        }
        std::vector<Partition> partitions = delegatePartitions(model, subgraph, [&](int node) { return taken[node]; });
        const auto largest =
            std::ranges::max_element(partitions, {}, [](const Partition& each) { return each.nodes.size(); });
        for (Partition& each : partitions) {
            const bool isDelegated = &each == &*largest && !dynamicNodes[subgraph];
            check.partitions.push_back({std::move(each), isDelegated});
        }
    }
}

void addTask(const Model& model, TargetCheck& check)
{
    std::ranges::move(taskRefusals(model), std::back_inserter(check.ofModel));
    for (NodeId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        for (id.node = 0; model.contains(id); ++id.node) {
            if (const OperatorCode& code = model.codeOf(id); isMediaPipeOperator(code)) {
                check.nodes[id.subgraph][id.node] = Refusal{
                    Effect::Limited, fmt::format("only MediaPipe has {}; the Task library does not", code.name()), "",
                    "Use MediaPipe, or register the kernel with the Task library's resolver."};
            }
        }
    }
}

} // namespace

std::string toString(Target target)
{
    const std::string name = kNames[static_cast<size_t>(target.runtime)];
    return target.release == kNewestRelease ? name : name + "@" + toString(target.release);
}

std::optional<Target> parseTarget(std::string_view text)
{
    constexpr std::string_view kWithRelease = "litert@";
    if (text.starts_with(kWithRelease)) {
        const std::optional<Release> release = parseRelease(text.substr(kWithRelease.size()));
        return release ? std::optional(Target(Target::LiteRt, std::min(*release, kNewestRelease))) : std::nullopt;
    }
    const auto found = std::ranges::find(kNames, text);
    return found != kNames.end() ? std::optional<Target>(kRuntimes[found - kNames.begin()]) : std::nullopt;
}

std::string titleOf(Target target)
{
    constexpr std::array kTitles{"LiteRT", "TFLite Micro", "the GPU delegate", "XNNPACK", "the Task library"};
    return target.release == kNewestRelease ? kTitles[static_cast<size_t>(target.runtime)]
                                            : "TensorFlow Lite " + toString(target.release);
}

std::string blindSpotsOf(Target target)
{
    constexpr std::array kBlindSpots{
        "The check covers LiteRT's loader, the operators and versions of the release, and what the common kernels "
        "demand "
        "of types and scales. It cannot see what an application registers, the rarer kernels' demands, shapes that are "
        "computed, or how an older release's kernels differ.",
        "The check covers the types, ranks, options, constants and stored shapes that TFLite Micro's reference kernels "
        "demand at commit 90b983c. It cannot see other commits, CMSIS-NN or a vendor's kernels, whether the build has "
        "the "
        "Ethos-U kernel, failures that depend on values, or the arena's size.",
        "The check follows the choice of nodes by TfLiteGpuDelegateV2 with default options, at LiteRT's commit "
        "f674577. "
        "It cannot see what the delegate rejects later, as it builds shaders (batches that differ, some broadcasts), "
        "LiteRT's newer GPU accelerator, the Metal delegate, or the device's driver.",
        "The check follows the default interpreter of TensorFlow 2.19 on x86-64. It cannot see other releases, which "
        "take "
        "more nodes, delegate options, inputs that are resized, or what the rarer built-in kernels demand.",
        "The check guesses the task from the inputs and outputs, and covers their shapes and types, the metadata and "
        "LiteRT's rules. It cannot see which task the application creates, its options, tokenizers, or MediaPipe's "
        "bundles."};
    return kBlindSpots[static_cast<size_t>(target.runtime)];
}

TargetCheck checkTarget(const Model& model, Target target)
{
    const StoredFile file(model);
    if (target.runtime == Target::Micro) {
        return {judgeNodes(model, [&](const NodeFacts& node) { return microRefusalOf(node, file); }),
                microModelRefusals(model)};
    }
    const Release release = target.runtime == Target::Xnnpack ? kXnnpackRelease : target.release;
    TargetCheck check{judgeNodes(model, [&](const NodeFacts& node) { return liteRtRefusalOf(node, release); }),
                      liteRtModelRefusals(model, file), blockingCodesOf(model, release)};
    if (target.runtime == Target::Xnnpack) {
        addXnnpack(model, check);
    } else if (target.runtime == Target::Gpu) {
        addGpu(model, check);
    } else if (target.runtime == Target::Task) {
        addTask(model, check);
    }
    return check;
}

bool failsCheck(Target target, const Refusal& refusal)
{
    return refusal.stopsModel() || (target.runtime == Target::Gpu && refusal.effect == Effect::FallsBack);
}

} // namespace tensorstep
