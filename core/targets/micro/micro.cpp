#include "core/targets/micro/micro.h"

#include "core/base/text.h"
#include "core/targets/micro/micro_kernels.h"
#include "core/targets/micro/micro_rules.h"
#include "core/targets/micro/offline_plan.h"

#include <algorithm>

namespace tensorstep::targets {
namespace {

using enum Refusal::Effect;

bool hasFixedSize(DataType type)
{
    return isKnown(type) && type < DataType::Int2 && type != DataType::String && type != DataType::Variant;
}

Refusal missingKernel(const OperatorCode& code)
{
    if (code.op == Op::Custom) {
        return {Missing,
                code.isFlex() ? "TFLite Micro has no Flex delegate"
                              : fmt::format("TFLite Micro has no custom operator {}", quotedName(code.customName)),
                "Failed to get registration from op code CUSTOM",
                "Write a kernel and register it with AddCustom, or rewrite this part of the model."};
    }
    return {Missing, fmt::format("TFLite Micro has no {} kernel", code.name()),
            isKnown(code.op)
                ? fmt::format("Didn't find op for builtin opcode '{0}'\nFailed to get registration from op code {0}",
                              code.name())
                : "",
            "Rewrite this part of the model with other operators, or port the kernel."};
}

Refusal unsizedOperand(const Model& model, TensorId id)
{
    return {Invalid, fmt::format("there are no tensors of type {}", model.at(id).type),
            "Failed to populate a temp TfLiteTensor struct from flatbuffer data!",
            "Keep this part of the model outside it, in the firmware's own code.", id};
}

Refusal unreadConstant(TensorId id)
{
    return {Invalid,
            "its constants are stored by offset or in another file, where the interpreter does not look; it computes "
            "with whatever the arena holds",
            "", "Convert the model again with its buffers inside the FlatBuffer.", id};
}

bool hasDynamicShape(const NodeFacts& node, const StoredFile& file, int index)
{
    const TensorInfo& info = node.tensor(index);
    if (info.shape.count() == 0) {
        return info.shape.rank() > 1;
    }
    return node.code().op != Op::Reshape && std::ranges::count(info.shapeSignature, -1) > 0 &&
           std::ranges::count(file.tensor({node.id().subgraph, index}).vector("shape").numbers<int>(), -1) > 0;
}

std::optional<Refusal> brokenRule(const NodeFacts& node, const StoredFile& file)
{
    const Operator& op = node.op();
    if (node.code().op != Op::Custom && !op.customOptions.empty()) {
        return Refusal{
            Invalid, "it is a builtin with custom options",
            fmt::format("Unsupported behavior: found builtin operator {} with custom options.", node.code().name()),
            "Convert the model again."};
    }
    for (const std::vector<int>* operands : {&op.inputs, &op.outputs}) {
        for (const int index : *operands) {
            const TensorId id{node.id().subgraph, index};
            if (!hasFixedSize(node.tensor(index).type)) {
                return unsizedOperand(node.model(), id);
            }
            if (index >= 0 && file.isStoredOutside(id)) {
                return unreadConstant(id);
            }
        }
    }
    if (std::optional<Refusal> refusal = firstBroken(microKernelRules(), node, Invalid)) {
        return refusal;
    }
    for (const int index : op.outputs) {
        if (index >= 0 && hasDynamicShape(node, file, index)) {
            return Refusal{Invalid, "an output has an extent of 0 or -1, which marks it as dynamic",
                           "Dynamic tensors are not supported",
                           "Give the model fixed input shapes, and convert it again.",
                           TensorId{node.id().subgraph, index}};
        }
    }
    if (std::ranges::any_of(op.intermediates, [&](int index) { return node.tensor(index).shape.count() > 0; })) {
        return Refusal{Invalid, "it has an intermediate tensor that is not empty",
                       "Does not support intermediate tensor with non-zero size", "Convert the model again."};
    }
    return std::nullopt;
}

std::optional<Refusal> wrongResult(const NodeFacts& node, const StoredFile& file)
{
    const TensorId output{node.id().subgraph, node.outputIndex(0)};
    // Opening warns of every type that it corrects.
    if (!node.model().warnings.empty() && output.tensor >= 0 && file.declaredType(output) != node.output().type) {
        return Refusal{Differs,
                       fmt::format("the kernel takes its output for {}, as the file declares, and not for {}",
                                   file.declaredType(output), node.output().type),
                       "", "Convert the model again.", output};
    }
    for (const int index : node.op().inputs) {
        if (node.tensor(index).sparsity) {
            return Refusal{Differs,
                           "its weights are sparse, and the kernel reads their bytes as if they were dense",
                           {},
                           "Convert the model again without Optimize.EXPERIMENTAL_SPARSITY.",
                           TensorId{node.id().subgraph, index}};
        }
    }
    return firstBroken(microAssumptions(), node, Differs);
}

} // namespace

std::optional<Refusal> microRefusalOf(const NodeFacts& node, const StoredFile& file)
{
    const OperatorCode& code = node.code();
    if (microKernelOf(code) == nullptr) {
        return missingKernel(code);
    }
    std::optional<Refusal> refusal = brokenRule(node, file);
    if (refusal) {
        refusal->reason = fmt::format("TFLite Micro refuses this {}: {}", code.name(), refusal->reason);
        return refusal;
    }
    refusal = wrongResult(node, file);
    if (refusal) {
        refusal->reason =
            fmt::format("TFLite Micro computes another result for this {}: {}", code.name(), refusal->reason);
    }
    return refusal;
}

std::vector<Refusal> microModelRefusals(const Model& model)
{
    std::vector<Refusal> refusals;
    if (const OfflinePlan plan = readOfflinePlan(model); !plan.problem.empty()) {
        refusals.push_back({Invalid, "TFLite Micro cannot use the model's offline plan: " + plan.problem, plan.error,
                            "Write a new plan with tensorstep memory --write-plan."});
    }
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        const std::vector<TensorInfo>& tensors = model.subgraphs[subgraph].tensors;
        if (std::ranges::all_of(tensors, hasFixedSize, &TensorInfo::type)) {
            continue;
        }
        // Those that a node uses are that node's concern.
        const Links links(model.subgraphs[subgraph]);
        for (int index = 0; index < std::ssize(tensors); ++index) {
            if (!hasFixedSize(tensors[index].type) && links.producer(index) < 0 && links.consumers(index).empty()) {
                refusals.push_back({Invalid,
                                    fmt::format("TFLite Micro has no tensors of type {}, such as {}",
                                                tensors[index].type, describe(index, tensors[index])),
                                    {},
                                    "Remove the tensor, which no node uses.",
                                    TensorId{subgraph, index}});
                return refusals;
            }
        }
    }
    return refusals;
}

} // namespace tensorstep::targets
