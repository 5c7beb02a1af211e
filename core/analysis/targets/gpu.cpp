#include "core/analysis/targets/gpu.h"

#include "core/analysis/targets/tables.h"

#include <algorithm>

namespace tensorstep {
namespace {

bool isOneOf(Op op, std::initializer_list<Op> ops)
{
    return std::ranges::find(ops, op) != ops.end();
}

/// Floats always; eight-bit integers are dequantized on the way in.
bool takesComputedType(Op op, DataType type, bool isInput)
{
    using enum Op;
    switch (type) {
    case DataType::Float32:
    case DataType::Float16:
    case DataType::Int8:
    case DataType::UInt8: return true;
    case DataType::Int32: return op == Cast || (isInput && isOneOf(op, {OneHot, Gather}));
    case DataType::Bool:
        return isOneOf(op, {Cast, LogicalAnd}) ||
               (isInput ? isOneOf(op, {Select, SelectV2})
                        : isOneOf(op, {Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual}));
    default: return false;
    }
}

std::string tensorObjection(const Model& model, NodeId id, bool isInput)
{
    constexpr int kMaxRank = 4;
    for (const int tensor : isInput ? model.at(id).inputs : model.at(id).outputs) {
        if (tensor < 0) {
            continue;
        }
        const TensorInfo& info = model.at(TensorId{id.subgraph, tensor});
        if (info.shape.rank() > kMaxRank) {
            return fmt::format("it takes tensors up to rank {}, not of rank {}", kMaxRank, info.shape.rank());
        }
        if (!info.isConstant() && !info.isVariable && !takesComputedType(model.codeOf(id).op, info.type, isInput)) {
            return fmt::format("it takes no computed {} {} here", info.type, isInput ? "input" : "output");
        }
    }
    return {};
}

std::string optionObjection(Op op, const Options& options)
{
    if (op == Op::Softmax && options.real("beta") != 1) {
        return "it needs beta to be 1";
    }
    if (op == Op::StridedSlice &&
        (options.flag("ellipsis_mask") || options.flag("new_axis_mask") || options.flag("shrink_axis_mask"))) {
        return "it has no ellipsis, new-axis or shrink-axis masks";
    }
    if (op == Op::MirrorPad && options.flag("mode")) {
        return "it pads only in REFLECT mode";
    }
    if (op == Op::FullyConnected && options.flag("weights_format")) {
        return "it takes only the default weights format";
    }
    if (op == Op::ResizeBilinear && options.flag("align_corners") && options.flag("half_pixel_centers")) {
        return "it cannot combine align_corners and half_pixel_centers";
    }
    return {};
}

std::string operandObjection(const Model& model, NodeId id)
{
    using enum Op;
    const Op op = model.codeOf(id).op;
    const std::vector<int>& inputs = model.at(id).inputs;
    if (inputs.empty() || inputs[0] < 0) {
        return "its first input is missing";
    }
    const TensorInfo& first = model.at(TensorId{id.subgraph, inputs[0]});
    if (isOneOf(op, {Slice, StridedSlice}) && first.shape.rank() < 3) {
        return "it slices only tensors of rank 3 or 4";
    }
    if (op == AddN && inputs.size() != 2) {
        return "it adds only two inputs";
    }
    if (op == FullyConnected && first.isConstant()) {
        return "it needs the first input to be computed";
    }
    if (op == Gather && inputs.size() > 1 && inputs[1] >= 0 &&
        model.at(TensorId{id.subgraph, inputs[1]}).shape.rank() != 1) {
        return "it gathers only by indices of rank 1";
    }
    return {};
}

} // namespace

std::string gpuObjection(const Model& model, NodeId id)
{
    const OperatorCode& code = model.codeOf(id);
    if (!isKnownToGpu(code)) {
        return "it has no such operator";
    }
    for (const std::string& objection : {tensorObjection(model, id, true), tensorObjection(model, id, false),
                                         optionObjection(code.op, model.at(id).options), operandObjection(model, id)}) {
        if (!objection.empty()) {
            return objection;
        }
    }
    return {};
}

} // namespace tensorstep
