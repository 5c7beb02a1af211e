#include "core/analysis/targets/targets.h"

#include "core/analysis/targets/gpu.h"
#include "core/analysis/targets/tables.h"
#include "core/base/text.h"
#include "core/runtime/resolver.h"

#include <array>

namespace tensorstep {
namespace {

std::string prepareFailure(NodeId id, const OperatorCode& code, const std::string& cause)
{
    return fmt::format("{}\nNode number {} ({}) failed to prepare.", cause, id.node, code.name());
}

std::optional<DataType> unknownOperandType(const Model& model, NodeId id)
{
    for (const auto* operands : {&model.at(id).inputs, &model.at(id).outputs}) {
        for (const int tensor : *operands) {
            if (tensor >= 0 && !isKnown(model.at(TensorId{id.subgraph, tensor}).type)) {
                return model.at(TensorId{id.subgraph, tensor}).type;
            }
        }
    }
    return std::nullopt;
}

std::optional<Refusal> liteRtRefusal(const Model& model, NodeId id)
{
    const OperatorCode& code = model.codeOf(id);
    if (std::optional<Refusal> refusal = loadingRefusalOf(code)) {
        return refusal;
    }
    if (const std::optional<DataType> type = unknownOperandType(model, id)) {
        return Refusal{fmt::format("LiteRT does not know tensor {}", *type),
                       fmt::format("Unsupported data type {} in tensor", static_cast<int>(*type)),
                       "Update the runtime to the converter's release."};
    }
    if (code.isFlex()) {
        return Refusal{"LiteRT runs Flex operators only with the Flex delegate",
                       prepareFailure(id, code,
                                      "Select TensorFlow op(s), included in the given model, is(are) not supported by "
                                      "this interpreter."),
                       "Link the Flex delegate (select-tf-ops), or rewrite this part of the model and convert it with "
                       "TFLITE_BUILTINS only."};
    }
    if (stockKindOf(code) != StockKind::Unresolved) {
        return std::nullopt;
    }
    const std::string_view registerer = optionalRegistererOf(code.customName);
    return Refusal{
        fmt::format("LiteRT registers no custom operator {} of version {}", quotedName(code.customName), code.version),
        prepareFailure(id, code, fmt::format("Encountered unresolved custom op: {}.", code.name())),
        registerer.empty() ? "Register its kernel with AddCustom, or apply the delegate that provides it."
                           : fmt::format("Call {} on the resolver.", registerer)};
}

bool isHybrid(const Model& model, NodeId id)
{
    const Op op = model.codeOf(id).op;
    const std::vector<int>& inputs = model.at(id).inputs;
    const auto typeOf = [&](int position) { return model.at(TensorId{id.subgraph, inputs[position]}).type; };
    return (op == Op::Conv2d || op == Op::DepthwiseConv2d || op == Op::FullyConnected) && inputs.size() > 1 &&
           inputs[0] >= 0 && inputs[1] >= 0 && typeOf(0) == DataType::Float32 && isInteger(typeOf(1));
}

std::optional<Refusal> microRefusal(const Model& model, NodeId id)
{
    const OperatorCode& code = model.codeOf(id);
    if (isHybrid(model, id)) {
        return Refusal{"TFLite Micro has no hybrid kernels, with float inputs and integer weights", "",
                       "Quantize the whole model with a representative data set, or keep it in float."};
    }
    if (!microMethodOf(code).empty()) {
        return std::nullopt;
    }
    if (code.op == Op::Custom) {
        return Refusal{code.isFlex()
                           ? "TFLite Micro has no Flex delegate"
                           : fmt::format("TFLite Micro has no custom operator {}", quotedName(code.customName)),
                       "Failed to get registration from op code CUSTOM",
                       "Write a kernel and register it with AddCustom, or rewrite this part of the model."};
    }
    return Refusal{fmt::format("TFLite Micro has no {} kernel", code.name()),
                   isKnown(code.op) ? fmt::format("Didn't find op for builtin opcode '{0}'\nFailed to get registration "
                                                  "from op code {0}",
                                                  code.name())
                                    : "",
                   "Rewrite this part of the model with other operators, or port the kernel."};
}

std::optional<Refusal> gpuRefusal(const Model& model, NodeId id)
{
    const OperatorCode& code = model.codeOf(id);
    if (std::optional<Refusal> refusal = loadingRefusalOf(code)) {
        return refusal;
    }
    const std::string objection = gpuObjection(model, id);
    if (objection.empty()) {
        return std::nullopt;
    }
    return Refusal{fmt::format("the GPU delegate leaves {} to the CPU: {}", code.name(), objection),
                   "Following operations are not supported by GPU delegate:\n" + code.name(),
                   "Replace the operator, or move it to the model's start or end so that it does not split the graph."};
}

} // namespace

std::string toString(Target target)
{
    constexpr std::array kNames{"litert", "tflm", "gpu"};
    return kNames[static_cast<size_t>(target)];
}

std::string titleOf(Target target)
{
    constexpr std::array kTitles{"LiteRT", "TFLite Micro", "the GPU delegate"};
    return kTitles[static_cast<size_t>(target)];
}

std::optional<Refusal> loadingRefusalOf(const OperatorCode& code)
{
    constexpr const char* kUpdate =
        "Update the runtime to the converter's release, or convert with an older converter.";
    const auto refusal = [](std::string reason, const std::string& cause, std::string remedy) {
        return Refusal{std::move(reason), cause + "\nRegistration failed.", std::move(remedy)};
    };
    if (code.op == Op::Custom) {
        if (!code.customName.empty()) {
            return std::nullopt;
        }
        return refusal("the custom operator has no name", "Operator with CUSTOM builtin_code has no custom_code.",
                       "Convert the model again.");
    }
    if (!isKnown(code.op)) {
        return refusal(
            fmt::format("LiteRT has no builtin code {}", static_cast<int>(code.op)),
            fmt::format("Op builtin_code out of range: {}. Are you using old TFLite binary with newer model?",
                        static_cast<int>(code.op)),
            kUpdate);
    }
    const VersionRange versions = stockVersions(code.op);
    if (versions.contains(code.version)) {
        return std::nullopt;
    }
    const std::string cause =
        fmt::format("Didn't find op for builtin opcode '{}' version '{}'.", code.name(), code.version);
    if (versions.empty()) {
        return refusal(fmt::format("LiteRT has no {} kernel", code.name()), cause,
                       "Convert again so that it is lowered to other operators, or apply a delegate that runs it.");
    }
    return refusal(fmt::format("LiteRT has {} in versions {} to {}, not {}", code.name(), versions.min, versions.max,
                               code.version),
                   cause, code.version > versions.max ? kUpdate : "Convert the model again.");
}

std::optional<Refusal> refusalOf(const Model& model, NodeId id, Target target)
{
    if (target == Target::Micro) {
        return microRefusal(model, id);
    }
    return target == Target::Gpu ? gpuRefusal(model, id) : liteRtRefusal(model, id);
}

std::string blindSpotsOf(Target target)
{
    constexpr std::array kBlindSpots{
        "The check compares operators and versions with the newest LiteRT. It cannot see an older release, the "
        "operators and delegates that an application adds, or the types and shapes that a kernel rejects.",
        "The check looks for a kernel of each operator, and for hybrid weights. It cannot see the other types, ranks "
        "and options that a kernel rejects, the arena's size, or whether the build has the Ethos-U kernel.",
        "The check covers operators, tensor types, ranks and common options. It cannot see the delegate's version "
        "limits, its rules for broadcasting and batches, tensors that become dynamic, or the device's driver."};
    return kBlindSpots[static_cast<size_t>(target)];
}

} // namespace tensorstep
