#include "core/flex/provider.h"

#include "core/base/text.h"
#include "core/flex/native/native_flex.h"
#include "core/flex/tensorflow/bridge.h"

#include <algorithm>

namespace tensorstep {
namespace {

bool hasVariants(const Model& model, NodeId id)
{
    const auto isVariant = [&](int tensor) {
        return tensor >= 0 && model.at(TensorId{id.subgraph, tensor}).type == DataType::Variant;
    };
    return std::ranges::any_of(model.at(id).inputs, isVariant) || std::ranges::any_of(model.at(id).outputs, isVariant);
}

class FlexProvider {
public:
    explicit FlexProvider(const FlexRunners& runners)
        : runners_(runners), bridge_(runners.tensorFlowLibrary, runners.timeoutSeconds)
    {}

    Registration resolve(const Model& model, NodeId id)
    {
        const OperatorCode& code = model.codeOf(id);
        require(runners_.native || runners_.tensorFlow,
                "{} is a Flex operator, and Flex is off, as in a runtime without the Flex delegate", code.name());
        const NodeDef def = decodeNodeDef(model.at(id).customOptions);
        const std::string notNative =
            runners_.native ? whyNotNative(model, id, def)
                            : fmt::format("the Flex operator {} is to run in TensorFlow", printable(def.op));
        if (notNative.empty() && !(hasVariants(model, id) && variantsBelongToTensorFlow(model))) {
            return nativeFlexRegistration(code);
        }
        require(runners_.tensorFlow, "{}, and TensorFlow is off", notNative);
        try {
            return bridge_.registration(code, def);
        } catch (const Error& error) {
            fail("{}{}{}", notNative, notNative.empty() ? "" : ", and ", error.what());
        }
    }

private:
    /// Neither side can read the other's lists, so TensorFlow takes all of a model's variants if it must take one.
    bool variantsBelongToTensorFlow(const Model& model)
    {
        const std::scoped_lock lock(scanMutex_);
        if (scanned_ != &model || scannedStorage_.expired()) {
            scanned_ = &model;
            scannedStorage_ = model.storage;
            takesVariants_ = false;
            for (int subgraph = 0; runners_.tensorFlow && subgraph < std::ssize(model.subgraphs); ++subgraph) {
                for (int node = 0; node < std::ssize(model.subgraphs[subgraph].operators); ++node) {
                    takesVariants_ = takesVariants_ || onlyTensorFlowRunsVariants(model, {subgraph, node});
                }
            }
        }
        return takesVariants_;
    }

    bool onlyTensorFlowRunsVariants(const Model& model, NodeId id)
    {
        if (!model.codeOf(id).isFlex() || !hasVariants(model, id)) {
            return false;
        }
        try {
            const NodeDef def = decodeNodeDef(model.at(id).customOptions);
            return !whyNotNative(model, id, def).empty() && bridge_.registration(model.codeOf(id), def).invoke;
        } catch (const Error&) {
            return false;
        }
    }

    FlexRunners runners_;
    TensorFlowBridge bridge_;
    std::mutex scanMutex_;
    const Model* scanned_ = nullptr;
    /// Tells the scanned model from a later one at the same address.
    std::weak_ptr<const void> scannedStorage_;
    bool takesVariants_ = false;
};

} // namespace

Resolver::Provider flexProvider(const FlexRunners& runners)
{
    return [provider = std::make_shared<FlexProvider>(runners)](const Model& model, NodeId id) {
        return model.codeOf(id).isFlex() ? std::optional(provider->resolve(model, id)) : std::nullopt;
    };
}

} // namespace tensorstep
