#include "core/targets/litert/litert.h"

#include "core/base/text.h"
#include "core/model/containers/recognize.h"
#include "core/runtime/resolver.h"
#include "core/targets/litert/litert_rules.h"

#include <map>

namespace tensorstep::targets {
namespace {

using enum Refusal::Effect;

constexpr const char* kUpdate = "Update the runtime to the converter's release, or convert with an older converter.";
constexpr const char* kConvertAgain = "Convert the model again with a current converter.";

std::string prepareFailure(const NodeFacts& node, const std::string& cause)
{
    return fmt::format("{}{}Node number {} ({}) failed to prepare.", cause, cause.empty() ? "" : "\n", node.id().node,
                       node.code().name());
}

std::optional<Refusal> unknownType(const NodeFacts& node)
{
    for (const auto* operands : {&node.op().inputs, &node.op().outputs}) {
        for (const int index : *operands) {
            if (const DataType type = node.tensor(index).type; !isKnown(type)) {
                return Refusal{Missing, fmt::format("LiteRT does not know tensor {}", type),
                               fmt::format("Unsupported data type {} in tensor", static_cast<int>(type)),
                               "Update the runtime to the converter's release.", TensorId{node.id().subgraph, index}};
            }
        }
    }
    return std::nullopt;
}

Refusal unregistered(const NodeFacts& node)
{
    const OperatorCode& code = node.code();
    if (code.isFlex()) {
        return {Missing, "LiteRT runs Flex operators only with the Flex delegate",
                prepareFailure(node, "Select TensorFlow op(s), included in the given model, is(are) not supported by "
                                     "this interpreter."),
                "Link the Flex delegate (select-tf-ops), or rewrite this part of the model and convert it with "
                "TFLITE_BUILTINS only."};
    }
    const std::string_view registerer = optionalRegistererOf(code.customName);
    return {
        Missing,
        fmt::format("LiteRT registers no custom operator {} of version {}", quotedName(code.customName), code.version),
        prepareFailure(node, fmt::format("Encountered unresolved custom op: {}.", code.name())),
        registerer.empty() ? "Register its kernel with AddCustom, or apply the delegate that provides it."
                           : fmt::format("Call {} on the resolver.", registerer)};
}

struct Flaw {
    std::string words;
    std::string printed;
};

std::optional<Flaw> flawOf(const Model& model, const StoredFile& file, TensorId id)
{
    const TensorInfo& info = model.at(id);
    if (info.isVariable && info.isConstant()) {
        return Flaw{"is a variable with stored values",
                    fmt::format("Tensor {} is a variable tensor with buffer", id.tensor)};
    }
    if (info.compression) {
        return Flaw{"is compressed in a way that only TFLite Micro reads",
                    fmt::format("Tensor {} is invalidly specified in schema.", id.tensor)};
    }
    if (!info.quantization.isAffine()) {
        return std::nullopt;
    }
    const flat::Table stored = file.tensor(id).table("quantization");
    const int64_t scales = std::ssize(info.quantization.scales);
    const int64_t axis = stored.integer("quantized_dimension");
    if (const int64_t zeroPoints = stored.vector("zero_point").size(); zeroPoints != scales) {
        return Flaw{
            fmt::format("has {} and {}", countOf(scales, "scale"), countOf(zeroPoints, "zero point")),
            stored.vector("zero_point")
                ? fmt::format("QuantizationParam has {} zero_point values and {} scale values.", zeroPoints, scales)
                : "Quantization parameters has non-null scale but null zero_point."};
    }
    if (axis < 0 || (!info.shape.empty() && axis >= info.shape.rank())) {
        return Flaw{fmt::format("has rank {} and the quantized_dimension {}", info.shape.rank(), axis),
                    fmt::format("quantized_dimension must be in range [0, {}). Was {}.", info.shape.rank(), axis)};
    }
    if (scales > 1 && !info.shape.empty() && scales != info.shape[axis]) {
        return Flaw{fmt::format("has {} scales for {} channels", scales, info.shape[axis]),
                    fmt::format("num_scales must be 1 for per-layer quantization, or {} for per-axis quantization, but "
                                "got {}.",
                                info.shape[axis], scales)};
    }
    return std::nullopt;
}

std::optional<Refusal> refusedTensors(const Model& model, const StoredFile& file)
{
    std::optional<Refusal> first;
    int64_t others = 0;
    for (TensorId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        for (id.tensor = 0; model.contains(id); ++id.tensor) {
            const std::optional<Flaw> flaw = flawOf(model, file, id);
            others += flaw && first ? 1 : 0;
            if (flaw && !first) {
                first = Refusal{
                    Invalid,
                    fmt::format("LiteRT does not load the file: {} {}", describe(id.tensor, model.at(id)), flaw->words),
                    flaw->printed, kConvertAgain, id};
            }
        }
    }
    if (others > 0) {
        first->reason += fmt::format(", and it refuses {}", countOf(others, "more tensor"));
    }
    return first;
}

} // namespace

std::optional<Refusal> loadingRefusalOf(const OperatorCode& code, Release release)
{
    const auto refusal = [](std::string reason, const std::string& cause, std::string remedy) {
        return Refusal{Missing, std::move(reason), cause + "\nRegistration failed.", std::move(remedy)};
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
    const std::string cause =
        fmt::format("Didn't find op for builtin opcode '{}' version '{}'.", code.name(), code.version);
    if (versions.empty()) {
        return refusal(fmt::format("LiteRT has no {} kernel", code.name()), cause,
                       "Convert again so that it is lowered to other operators, or apply a delegate that runs it.");
    }
    if (!versions.contains(code.version)) {
        return refusal(fmt::format("LiteRT has {} in versions {} to {}, not {}", code.name(), versions.min,
                                   versions.max, code.version),
                       cause, code.version > versions.max ? kUpdate : "Convert the model again.");
    }
    if (const Release needed = firstReleaseWith(code); release < needed) {
        return refusal(fmt::format("{} version {} came with release {}, after {}", code.name(), code.version,
                                   toString(needed), toString(release)),
                       cause,
                       fmt::format("Use a runtime of release {} or later, or convert with the converter of {}.",
                                   toString(needed), toString(release)));
    }
    return std::nullopt;
}

std::optional<Refusal> liteRtRefusalOf(const NodeFacts& node, Release release)
{
    const OperatorCode& code = node.code();
    std::optional<Refusal> refusal = loadingRefusalOf(code, release);
    if (refusal) {
        if (const std::string why = whatForcesVersion(node); !why.empty()) {
            refusal->reason += "; " + why;
        }
        return refusal;
    }
    refusal = unknownType(node);
    if (refusal) {
        return refusal;
    }
    if (code.isFlex() || stockKindOf(code) == StockKind::Unresolved) {
        return unregistered(node);
    }
    refusal = firstBroken(liteRtKernelRules(), node, Invalid);
    if (refusal) {
        refusal->reason = fmt::format("LiteRT refuses this {}: {}", code.name(), refusal->reason);
        refusal->error = refusal->error.ends_with("invoke.") ? refusal->error : prepareFailure(node, refusal->error);
    }
    return refusal;
}

std::vector<Refusal> liteRtModelRefusals(const Model& model, const StoredFile& file)
{
    std::vector<Refusal> refusals;
    if (!hasModelIdentifier(model.bytes)) {
        refusals.push_back(
            {Invalid, "LiteRT does not load the file: it lacks the identifier TFL3",
             "Model provided has model identifier '…', should be 'TFL3'",
             "Write the file with its identifier: with FlatBuffers, pass file_identifier=b\"TFL3\" to Finish."});
    }
    if (const int64_t version = file.schemaVersion(); version != 3) {
        refusals.push_back(
            {Invalid, fmt::format("LiteRT does not load the file: its schema version is {}, not 3", version),
             fmt::format("Model provided is schema version {} not equal to supported version 3.", version),
             kConvertAgain});
    }
    if (std::optional<Refusal> refusal = refusedTensors(model, file)) {
        refusals.push_back(std::move(*refusal));
    }
    return refusals;
}

std::string_view optionalRegistererOf(std::string_view customName)
{
    static const std::map<std::string_view, std::string_view> kRegisterers{
        {"DenseImageWarp", "AddPerceptionOps"},
        {"MaxPoolWithArgmax", "AddPerceptionOps"},
        {"MaxUnpooling2D", "AddPerceptionOps"},
        {"ParseExample", "AddParseExampleOp"},
        {"ParseExampleV2", "AddParseExampleOp"},
        {"BroadcastGradientArgs", "AddGradientOps"},
        {"TensorListReserve", "RegisterListOps"},
        {"TensorListStack", "RegisterListOps"},
        {"TensorListSetItem", "RegisterListOps"},
        {"TensorListFromTensor", "RegisterListOps"},
        {"TensorListGetItem", "RegisterListOps"},
        {"TensorListLength", "RegisterListOps"},
        {"TensorListElementShape", "RegisterListOps"},
        {"TensorListPopBack", "RegisterListOps"},
        {"TensorListPushBack", "RegisterListOps"},
        {"VariantAddN", "RegisterListOps"},
        {"VariantZerosLike", "RegisterListOps"},
        {"odml.update_kv_cache", "GenAIOpsRegisterer"},
        {"odml.scaled_dot_product_attention", "GenAIOpsRegisterer"},
        {"odml.update_external_kv_cache", "GenAIOpsRegisterer"}};
    const auto found = kRegisterers.find(customName);
    return found != kRegisterers.end() ? found->second : std::string_view();
}

} // namespace tensorstep::targets
