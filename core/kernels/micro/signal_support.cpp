#include "core/kernels/micro/signal_support.h"

#include "core/base/text.h"

namespace tensorstep::kernels {
namespace {

StateKey keyOf(const Node& node)
{
    return {StateKind::NodeMemory, int64_t{node.id().subgraph} << 32 | node.id().node};
}

} // namespace

SignalOptions::SignalOptions(const Node& node, std::initializer_list<std::string_view> names)
    : options_(customOptionsOf(node))
{
    for (const std::string_view name : names) {
        require(options_.find(name) != nullptr, "it lacks the option {}", name);
    }
    auto field = options_.fields().begin();
    for (const std::string_view name : names) {
        require(field->name == name, "TFLite Micro would read its option {} as {}, because it goes by their order",
                quotedName(field->name), name);
        require(name == "T" || std::holds_alternative<int64_t>(field->value) ||
                    std::holds_alternative<bool>(field->value),
                "its {} is {}, expected an integer", name, toString(*field));
        ++field;
    }
}

int64_t SignalOptions::integer(std::string_view name, int64_t least, int64_t most) const
{
    const int64_t value = options_.integer(name);
    require(value >= least && value <= most, "its {} is {}, expected {} to {}", name, value, least, most);
    return value;
}

int64_t rowLength(const Node& node)
{
    const Shape& shape = node.input(0).shape();
    node.requireInput(shape.rank() > 0 && shape.back() > 0, 0, "has shape {}, expected values along a last axis",
                      shape);
    return shape.back();
}

Shape withRowLength(const Node& node, int64_t length)
{
    Shape shape = node.input(0).shape();
    shape.back() = length;
    return shape;
}

Tensor recall(Node& node)
{
    const StateEntry* entry = node.state(keyOf(node));
    return entry != nullptr ? entry->tensors.at(0) : Tensor();
}

Tensor recall(Node& node, DataType type, const Shape& shape)
{
    Tensor kept = recall(node);
    if (!kept) {
        return Tensor::zeros(type, shape);
    }
    node.requireInput(kept.shape() == shape, 0, "has shape {}, which does not fit the state {} of earlier invocations",
                      node.input(0).shape(), kept.shape());
    return kept;
}

void keep(Node& node, std::string_view what, Tensor value)
{
    node.setState(keyOf(node), {fmt::format("{} of {}", what, describe(node.id(), node.code())), {std::move(value)}});
}

} // namespace tensorstep::kernels
