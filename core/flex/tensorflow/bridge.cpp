#include "core/flex/tensorflow/bridge.h"

#include "core/base/text.h"
#include "core/flex/tensorflow/eager_context.h"
#include "core/flex/tensorflow/values.h"
#include "core/runtime/node.h"

#include <array>

namespace tensorstep {
namespace {

using flex::Call;
using OperationPtr = std::shared_ptr<const flex::Operation>;

/// Operators whose names start with these write files, open connections or end the process.
constexpr std::array kOutwardPrefixes{"Abort",
                                      "CreateSummary",
                                      "DataService",
                                      "DatasetToTFRecord",
                                      "Debug",
                                      "EagerPyFunc",
                                      "MergeV2Checkpoints",
                                      "PyFunc",
                                      "RegisterDataset",
                                      "Rpc",
                                      "Save",
                                      "Snapshot",
                                      "Write",
                                      "ExperimentalDatasetToTFRecord"};

/// They leave resources as they are, so the history can do without them.
constexpr std::array kResourceReaders{"LookupTableExportV2", "LookupTableFindV2", "LookupTableSizeV2",
                                      "ReadVariableOp",      "ResourceGather",    "ResourceGatherNd",
                                      "VarIsInitializedOp",  "VariableShape"};

bool reachesOutside(const NodeDef& def)
{
    if (def.op.starts_with("PrintV2")) {
        const auto stream = def.get<std::string>("output_stream", "stderr");
        return stream.starts_with("file:") || stream == "stdout";
    }
    return std::ranges::any_of(kOutwardPrefixes, [&](const char* prefix) { return def.op.starts_with(prefix); });
}

Tensor checkedInput(const Node& node, int position, TfType expected)
{
    const Tensor& input = node.input(position);
    node.requireInput(expected == TfType::Invalid ? tfTypeOf(input.type()).has_value()
                                                  : storageOf(expected) == input.type(),
                      position, "has type {}, but TensorFlow expects {}", input.type(), toString(expected));
    if ((input.type() == DataType::Variant || input.type() == DataType::Resource) &&
        flex::tfValueOf(input) == nullptr) {
        throw Unsupported(
            fmt::format("input {} is a {} that TensorFlow did not make, and so cannot read", position, input.type()));
    }
    return input;
}

std::shared_ptr<Call> makeCall(const Node& node)
{
    auto call = std::make_shared<Call>();
    call->operation = *static_cast<const OperationPtr*>(node.userData());
    for (int position = 0; position < node.inputCount(); ++position) {
        call->inputs.push_back(checkedInput(node, position, call->operation->inputType(position)));
        call->usesResources = call->usesResources || call->inputs.back().type() == DataType::Resource;
    }
    for (int position = 0; position < node.outputCount(); ++position) {
        call->usesResources = call->usesResources || node.outputInfo(position).type == DataType::Resource;
    }
    call->changesResources =
        call->usesResources && std::ranges::find(kResourceReaders, call->operation->name()) == kResourceReaders.end();
    return call;
}

void invoke(Node& node, const std::shared_ptr<flex::EagerContext>& context)
{
    // Resource ids of the model's own variables are never negative.
    constexpr StateKey kHistory{StateKind::ResourceVariable, -1};
    const std::shared_ptr<Call> call = makeCall(node);
    if (const StateEntry* entry = call->usesResources ? node.state(kHistory) : nullptr) {
        call->previous = std::dynamic_pointer_cast<const Call>(entry->tensors.at(0).payload());
    }
    call->historyLength = (call->previous ? call->previous->historyLength : 0) + 1;
    flex::onTensorFlowThread([=](const flex::TfApi& api) { context->execute(api, call); }, node.cancelFlag());
    for (int position = 0; position < node.outputCount(); ++position) {
        node.setOutput(position, call->outputs[position]);
    }
    if (call->changesResources) {
        node.setState(kHistory, {"TensorFlow's resources", {Tensor::ofPayload(DataType::Variant, {}, call)}});
    }
}

} // namespace

TensorFlowBridge::TensorFlowBridge() : context_(std::make_shared<flex::EagerContext>()) {}

Registration TensorFlowBridge::registration(const OperatorCode& code, const NodeDef& def)
{
    require(!reachesOutside(def), "TensorFlow is not given {}, because it acts outside the model", printable(def.op));
    std::shared_ptr<const std::string>& definition = definitions_[def.op];
    if (!definition) {
        definition = std::make_shared<const std::string>(flex::operatorDefinition(def.op));
    }
    return {
        .code = code,
        .init = [def, definition](Node& node) -> void* {
            return new OperationPtr(
                std::make_shared<const flex::Operation>(def, *definition, node.inputCount(), node.outputCount()));
        },
        .free = [](void* operation) { delete static_cast<OperationPtr*>(operation); },
        .invoke = [context = context_](Node& node) { invoke(node, context); },
        .support = {.stock = StockKind::Flex, .runner = Runner::TensorFlow},
    };
}

} // namespace tensorstep
