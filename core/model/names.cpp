#include "core/model/names.h"

#include <algorithm>
#include <array>

namespace tensorstep {

std::string_view signatureNameOf(const Model& model, TensorId id)
{
    for (const Signature& signature : model.signatures) {
        if (signature.subgraph != id.subgraph) {
            continue;
        }
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            if (const auto port = std::ranges::find(*ports, id.tensor, &Signature::Port::tensor);
                port != ports->end()) {
                return port->name;
            }
        }
    }
    return {};
}

std::string_view shownNameOf(const Model& model, TensorId id)
{
    const std::string_view name = signatureNameOf(model, id);
    // An output that was added later is named by its index, which says nothing.
    return name.empty() || name == fmt::format("t{}", id.tensor) ? model.at(id).name : name;
}

std::string_view layerNameOf(const Model& model, NodeId id)
{
    const std::vector<int>& outputs = model.at(id).outputs;
    if (outputs.empty() || outputs[0] < 0) {
        return {};
    }
    // The names of fused layers follow, after semicolons.
    const std::string_view name = shownNameOf(model, {id.subgraph, outputs[0]});
    return name.substr(0, name.find(';'));
}

bool isUnset(const Operator& op, const Options::Field& option)
{
    // Zero is FLOAT32 among the types, which none of these can be.
    constexpr std::array<std::string_view, 4> kNeverZero{"quantized_bias_type", "output_type", "out_type",
                                                         "depth_multiplier"};
    if (option.name == "in_data_type" || option.name == "out_data_type") {
        return op.options.integer("in_data_type") == 0 && op.options.integer("out_data_type") == 0;
    }
    if (option.name == "new_shape") {
        return op.inputs.size() > 1 && op.options.integers(option.name).empty();
    }
    return std::ranges::count(kNeverZero, option.name) > 0 && op.options.integer(option.name) == 0;
}

} // namespace tensorstep
