#include "core/flex/tensorflow/bridge.h"

#include "core/base/text.h"
#include "core/flex/tensorflow/protocol.h"
#include "core/flex/tensorflow/session.h"

#include <array>

namespace tensorstep {
namespace {

using flex::Call;

struct NodeData {
    std::shared_ptr<const flex::Operation> operation;
    std::shared_ptr<flex::Session> session;
};

constexpr int64_t kHistoryNumber = 0;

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

bool staysInTensorFlow(DataType type)
{
    return type == DataType::Variant || type == DataType::Resource;
}

/// Null for an input that is sent by value.
const flex::TfValue* checkInput(const Node& node, int position, TfType expected)
{
    const Tensor& input = node.input(position);
    node.requireInput(expected == TfType::Invalid ? tfTypeOf(input.type()).has_value()
                                                  : storageOf(expected) == input.type(),
                      position, "has type {}, but TensorFlow expects {}", input.type(), toString(expected));
    const auto* value = dynamic_cast<const flex::TfValue*>(input.payload().get());
    if (staysInTensorFlow(input.type()) && value == nullptr) {
        throw Unsupported(
            fmt::format("input {} is a {} that TensorFlow did not make, and so cannot read", position, input.type()));
    }
    return value;
}

std::shared_ptr<Call> makeCall(const Node& node, const std::shared_ptr<const flex::Operation>& operation)
{
    auto call = std::make_shared<Call>();
    call->operation = operation;
    call->inputs = foreign::inputsOf(node);
    call->sources.resize(node.inputCount());
    call->sourceOutputs.resize(node.inputCount());
    bool hasResources = false;
    for (int position = 0; position < node.inputCount(); ++position) {
        if (const flex::TfValue* value = checkInput(node, position, operation->inputType(position))) {
            call->inputs[position] = {};
            call->sources[position] = value->source;
            call->sourceOutputs[position] = value->output;
            call->usesResources = call->usesResources || value->source->joinsHistory;
            hasResources = hasResources || value->type == DataType::Resource;
        }
    }
    bool leavesValues = false;
    for (int position = 0; position < node.outputCount(); ++position) {
        hasResources = hasResources || node.outputInfo(position).type == DataType::Resource;
        leavesValues = leavesValues || staysInTensorFlow(node.outputInfo(position).type);
    }
    const bool onlyReads = std::ranges::find(kResourceReaders, operation->name()) != kResourceReaders.end();
    call->usesResources = call->usesResources || hasResources;
    // A variant that came of resources can be made again only at its place among their changes.
    call->joinsHistory = (hasResources && !onlyReads) || (call->usesResources && leavesValues);
    return call;
}

void invoke(Node& node)
{
    const auto& [operation, session] = *static_cast<const NodeData*>(node.userData());
    const std::shared_ptr<Call> call = makeCall(node, operation);
    if (call->usesResources) {
        call->follow(foreign::historyOf(node, kHistoryNumber));
    }
    const std::vector<Tensor> outputs = session->execute(call, node.cancelFlag());
    for (int position = 0; position < node.outputCount(); ++position) {
        node.setOutput(position, outputs[position]);
    }
    if (call->joinsHistory) {
        foreign::setHistory(node, kHistoryNumber, "TensorFlow's resources", call);
    }
}

} // namespace

TensorFlowBridge::TensorFlowBridge(Path library, double timeoutSeconds)
    : pool_(std::make_shared<flex::ProcessPool>(std::move(library), timeoutSeconds)),
      sessions_(std::make_shared<foreign::PerInterpreter<flex::Session>>())
{}

std::shared_ptr<const std::string> TensorFlowBridge::definitionOf(const std::string& op)
{
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const std::string>& definition = definitions_[op];
    if (!definition && loadFailure_.empty()) {
        try {
            std::unique_ptr<foreign::HostProcess> process = pool_->take(CancelFlag::never());
            foreign::Message reply = process->call(foreign::Message::of(flex::Request::Define, op),
                                                   "looking up an operator", pool_->forLoading(CancelFlag::never()));
            definition = std::make_shared<const std::string>(reply.take<std::string>());
            pool_->giveBack(std::move(process));
        } catch (const Error& error) {
            loadFailure_ = error.what();
        }
    }
    require(definition != nullptr, "{}", loadFailure_);
    require(!definition->empty(), "the TensorFlow library does not know it: Op type not registered {}", quotedName(op));
    return definition;
}

Registration TensorFlowBridge::registration(const OperatorCode& code, const NodeDef& def)
{
    require(!reachesOutside(def), "TensorFlow is not given {}, because it acts outside the model", printable(def.op));
    return {
        .code = code,
        .init = [def, definition = definitionOf(def.op), pool = pool_, sessions = sessions_](Node& node) -> void* {
            return new NodeData{
                std::make_shared<const flex::Operation>(def, *definition, node.inputCount(), node.outputCount()),
                sessions->of(node, pool)};
        },
        .free = [](void* data) { delete static_cast<NodeData*>(data); },
        .invoke = invoke,
        .support = {.stock = StockKind::Flex, .runner = Runner::TensorFlow},
    };
}

} // namespace tensorstep
