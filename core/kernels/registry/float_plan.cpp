#include "core/kernels/registry/float_plan.h"

#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

bool isAmong(Op op, std::initializer_list<Op> ops)
{
    return std::ranges::find(ops, op) != ops.end();
}

bool keepsStoredNumbers(const DeclaredNode& node)
{
    const Op op = node.code.op;
    // These two only copy, so a whole table need not be dequantized for them.
    const bool copiesConstant =
        op == Op::Densify || (op == Op::EmbeddingLookup && node.hasInput(1) && node.input(1).isConstant());
    // Half precision keeps quantized tensors as integers, so there is nothing to convert on the way elsewhere.
    const bool handsOn =
        node.numerics == Numerics::Fp16 && isAmong(op, {Op::If, Op::While, Op::StablehloCase, Op::StablehloComposite,
                                                        Op::AssignVariable, Op::ReadVariable});
    return op == Op::Cast || op == Op::Bitcast || copiesConstant || handsOn ||
           node.op.options.integer("weights_format") != 0;
}

bool hasRealValues(const TensorInfo& info)
{
    return standsForRealValues(info, DataType::Float32);
}

bool sumsProducts(Op op)
{
    return isAmong(op, {Op::Conv2d, Op::DepthwiseConv2d, Op::TransposeConv, Op::FullyConnected, Op::BatchMatmul});
}

bool isRecurrent(Op op)
{
    return isAmong(op, {Op::Lstm, Op::UnidirectionalSequenceLstm, Op::BidirectionalSequenceLstm, Op::Rnn,
                        Op::UnidirectionalSequenceRnn, Op::BidirectionalSequenceRnn, Op::Svdf});
}

/// Integer kernels take a bias to be in steps of input scale × weight scale, so a file need not say.
Quantization impliedBiasQuantization(const TensorInfo& input, const TensorInfo& weights)
{
    Quantization bias{.scales = weights.quantization.scales};
    for (float& scale : bias.scales) {
        scale *= input.quantization.scale();
    }
    return bias;
}

/// The first converter, which made the uint8 models, dropped a RELU or RELU6 that the output's range made redundant.
void restoreActivation(const DeclaredNode& node, FloatPlan& plan)
{
    constexpr float kRelu6 = 6;
    if (node.op.options.find("fused_activation_function") == nullptr || node.output() == nullptr ||
        node.op.options.integer("fused_activation_function") != 0 ||
        !(sumsProducts(node.code.op) || node.code.op == Op::Add)) {
        return;
    }
    const TensorInfo& info = *node.output();
    const float scale = info.quantization.scale();
    if (info.type == DataType::UInt8 && scale > 0 && info.quantization.zeroPoint() == 0) {
        plan.min = 0;
        plan.max = std::fabs(scale * UINT8_MAX - kRelu6) < scale ? kRelu6 : plan.max;
    }
}

} // namespace

FloatPlan floatPlanOf(const DeclaredNode& node)
{
    if (keepsStoredNumbers(node)) {
        return {};
    }
    const bool contracts = sumsProducts(node.code.op);
    const bool hasWeights = contracts || isRecurrent(node.code.op);
    FloatPlan plan;
    bool hasPlainNumbers = false;
    const auto consider = [&](int tensor) {
        if (tensor < 0) {
            return;
        }
        const TensorInfo& info = *node.tensors[tensor];
        // Elsewhere, wide integers are shapes and indices, whatever scale they carry.
        const bool isNarrow = bitsOf(info.type) <= 16;
        if (!isInteger(info.type) || !(isNarrow || hasWeights || node.code.op == Op::Quantize)) {
            return;
        }
        if (hasRealValues(info) || info.quantization.blocks) {
            plan.quantized[tensor] = {.type = info.type, .quantization = info.quantization};
        } else {
            // Only a contraction's bias has a scale that can be inferred.
            hasPlainNumbers = hasPlainNumbers || isNarrow || isRecurrent(node.code.op);
        }
    };
    std::ranges::for_each(node.op.inputs, consider);
    std::ranges::for_each(node.op.outputs, consider);
    if (hasPlainNumbers || plan.quantized.empty()) {
        return {.copies = node.code.op == Op::FakeQuant && node.numerics == Numerics::Real};
    }
    plan.copies = node.code.op == Op::Quantize || node.code.op == Op::Dequantize;
    restoreActivation(node, plan);
    const int input = node.code.op == Op::TransposeConv ? 2 : 0;
    const int bias = std::max(input, 1) + 1;
    if (!hasWeights || !node.hasInput(input) || !node.hasInput(1)) {
        return plan;
    }
    if (contracts && node.hasInput(bias) && isInteger(node.input(bias).type) && !hasRealValues(node.input(bias))) {
        plan.quantized[node.op.inputs[bias]] = {
            .type = node.input(bias).type, .quantization = impliedBiasQuantization(node.input(input), node.input(1))};
    }
    if (isFloat(node.input(input).type)) {
        // As `signedWeights` has it.
        for (auto& [tensor, stored] : plan.quantized) {
            stored.type = stored.type == DataType::UInt8 ? DataType::Int8 : stored.type;
            stored.quantization.zeroPoints.clear();
        }
    }
    return plan;
}

} // namespace tensorstep::kernels
