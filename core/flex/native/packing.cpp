#include "core/flex/native/kernel_table.h"
#include "core/flex/native/pieces.h"

namespace tensorstep::flex {
namespace {

void identity(Node& node, const NodeDef& /*def*/)
{
    node.setOutput(0, node.input(0));
}

void pack(Node& node, const NodeDef& def)
{
    require(def.get<int64_t>("N") == node.inputCount(), "attribute N is {}, but it has {} inputs",
            def.get<int64_t>("N"), node.inputCount());
    const Tensor& first = node.input(0);
    const int axis = kernels::resolveAxis(def.get<int64_t>("axis", 0), first.rank() + 1);
    for (int position = 1; position < node.inputCount(); ++position) {
        node.requireInputType(position, first.type());
        node.requireShape(position, first.shape());
    }
    const int64_t run = first.shape().count(axis, first.rank());
    std::vector<Piece> pieces;
    for (int64_t start = 0; start < first.count(); start += run) {
        for (int position = 0; position < node.inputCount(); ++position) {
            pieces.push_back({&node.input(position), start, run});
        }
    }
    Shape shape = first.shape();
    shape.insert(shape.begin() + axis, node.inputCount());
    node.setOutput(0, join(first.type(), shape, pieces));
}

void unpack(Node& node, const NodeDef& def)
{
    const Tensor& input = node.input(0);
    const int axis = kernels::resolveAxis(def.get<int64_t>("axis", 0), input.rank());
    const auto count = def.get<int64_t>("num");
    require(count == node.outputCount(), "attribute num is {}, but it has {} outputs", count, node.outputCount());
    node.requireInput(input.shape()[axis] == count, 0, "has shape {}, but attribute num expects {} along axis {}",
                      input.shape(), count, axis);
    const int64_t run = input.shape().count(axis + 1, input.rank());
    Shape shape = input.shape();
    shape.erase(shape.begin() + axis);
    for (int position = 0; position < count; ++position) {
        std::vector<Piece> pieces;
        for (int64_t start = position * run; start < input.count(); start += count * run) {
            pieces.push_back({&input, start, run});
        }
        node.setOutput(position, join(input.type(), shape, pieces));
    }
}

} // namespace

void addPacking(KernelTable& table)
{
    using kernels::kMany;
    table["Identity"] = {{1, 1}, {"T"}, kernels::Any, identity};
    table["Pack"] = {{{1, kMany}, 1}, {"N", "T"}, kCopyable, pack};
    table["Unpack"] = {{1, {0, kMany}}, {"num", "T"}, kCopyable, unpack};
}

} // namespace tensorstep::flex
