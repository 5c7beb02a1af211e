#include "core/analysis/diagnosis/file_checks.h"
#include "core/analysis/diagnosis/wording.h"

#include <cmath>

namespace tensorstep::diagnosis {
namespace {

/// Converters round the product; this is far beyond that.
constexpr double kBiasScaleTolerance = 0.02;

/// Empty when the parameters can be used.
std::string problemWithParameters(const TensorInfo& info)
{
    const Quantization& quantization = info.quantization;
    if (!isInteger(info.type)) {
        return {};
    }
    for (const float scale : quantization.scales) {
        if (!std::isfinite(scale) || scale < 0) {
            return fmt::format("has the scale {}", scale);
        }
    }
    const IntegerRange range = rangeOf(info.type);
    for (const int64_t zeroPoint : quantization.zeroPoints) {
        if (zeroPoint < range.min || zeroPoint > range.max) {
            return fmt::format("has the zero point {}, which {} cannot hold", zeroPoint, info.type);
        }
    }
    if (quantization.isPerChannel() && quantization.axis < info.shape.rank() &&
        info.shape[quantization.axis] != std::ssize(quantization.scales)) {
        return fmt::format("has {} scales for the {} channels of axis {}", quantization.scales.size(),
                           info.shape[quantization.axis], quantization.axis);
    }
    return {};
}

void checkParameters(const Model& model, NodeId id, int tensor, Findings& findings)
{
    const TensorId operand{id.subgraph, tensor};
    if (const std::string problem = problemWithParameters(model.at(operand)); !problem.empty()) {
        findings.push_back(
            {Severity::Error, FindingKind::InvalidQuantization, "Invalid quantization",
             sentence(fmt::format("{} of {} {}", nameOf(model, operand), nameOf(model, id), problem)),
             "Look for NaN or infinity in the calibration data and in the float model, and quantize again.",
             id.subgraph, id.node, tensor});
    }
}

struct BiasedOperands {
    size_t input = 0;
    size_t weights = 1;
    size_t bias = 2;
};

std::optional<BiasedOperands> biasedOperandsOf(Op op)
{
    switch (op) {
    case Op::Conv2d:
    case Op::DepthwiseConv2d:
    case Op::FullyConnected: return BiasedOperands{};
    case Op::TransposeConv: return BiasedOperands{2, 1, 3};
    default: return std::nullopt;
    }
}

void checkBiasScale(const Model& model, NodeId id, const BiasedOperands& positions, Findings& findings)
{
    const std::vector<int>& inputs = model.at(id).inputs;
    if (inputs.size() <= positions.bias || std::ranges::count(inputs, -1) > 0) {
        return;
    }
    const auto infoAt = [&](size_t position) -> const TensorInfo& {
        return model.at(TensorId{id.subgraph, inputs[position]});
    };
    const double input = infoAt(positions.input).quantization.scale();
    const std::vector<float>& weights = infoAt(positions.weights).quantization.scales;
    const std::vector<float>& biases = infoAt(positions.bias).quantization.scales;
    if (!isInteger(infoAt(positions.input).type) || !isInteger(infoAt(positions.bias).type) || input <= 0 ||
        weights.empty() || biases.empty()) {
        return;
    }
    for (size_t channel = 0; channel < std::max(weights.size(), biases.size()); ++channel) {
        const double expected = input * weights[std::min(channel, weights.size() - 1)];
        const double actual = biases[std::min(channel, biases.size() - 1)];
        // A product below the smallest normal float cannot be stored faithfully.
        if (actual > 0 && expected >= std::numeric_limits<float>::min() &&
            std::abs(actual / expected - 1) > kBiasScaleTolerance) {
            const bool byChannel = weights.size() > 1 || biases.size() > 1;
            findings.push_back(
                {Severity::Warning, FindingKind::BiasScale, "Bias scale is not input × weight scale",
                 sentence(fmt::format("the bias of {} has the scale {:.6g}{}, but input scale × weight scale is "
                                      "{:.6g}. Kernels assume that they are equal, so the bias counts {:.3g} times "
                                      "as much as the file says",
                                      nameOf(model, id), actual,
                                      byChannel ? fmt::format(" in channel {}", channel) : "", expected,
                                      expected / actual)),
                 fmt::format("The scale of the weights, or of the input (tensor {}), was probably changed after "
                             "conversion. Restore it, or requantize the bias to match.",
                             inputs[positions.input]),
                 id.subgraph, id.node, inputs[positions.bias], static_cast<int64_t>(channel)});
            return;
        }
    }
}

/// The inputs whose scales multiply in the factor to the output's; none for an operator without such a factor.
std::vector<size_t> rescaledInputsOf(Op op)
{
    if (const std::optional<BiasedOperands> positions = biasedOperandsOf(op)) {
        return {positions->input, positions->weights};
    }
    constexpr std::array kProducts{Op::Mul, Op::Prelu, Op::BatchMatmul};
    constexpr std::array kRescales{Op::Quantize,  Op::Relu, Op::Relu6, Op::ReluN1To1, Op::Relu0To1,
                                   Op::LeakyRelu, Op::Abs,  Op::Mean,  Op::Sum};
    if (std::ranges::count(kProducts, op) > 0) {
        return {0, 1};
    }
    return std::ranges::count(kRescales, op) > 0 ? std::vector<size_t>{0} : std::vector<size_t>();
}

void checkMultiplier(const Model& model, NodeId id, Findings& findings)
{
    const Operator& op = model.at(id);
    const std::vector<size_t> positions = rescaledInputsOf(model.codeOf(id).op);
    const auto largestScale = [&](int tensor) {
        const TensorInfo* info = tensor >= 0 ? &model.at(TensorId{id.subgraph, tensor}) : nullptr;
        return info != nullptr && isInteger(info->type) && info->quantization.isAffine()
                   ? std::ranges::max(info->quantization.scales)
                   : 0.0;
    };
    const double output = op.outputs.empty() ? 0 : largestScale(op.outputs[0]);
    if (positions.empty() || !(output > 0)) {
        return;
    }
    double factor = 1 / output;
    // What is multiplied has about eight bits for each input.
    double reach = 1;
    for (const size_t position : positions) {
        factor *= position < op.inputs.size() ? largestScale(op.inputs[position]) : 0;
        reach *= 256;
    }
    if (!std::isfinite(factor) || factor * reach < 0x1p31) {
        return;
    }
    findings.push_back({Severity::Warning, FindingKind::HugeMultiplier, "Scale factor too large for integers",
                        sentence(fmt::format("the output scale {:.3g} of {} gives the factor {:.3g}, which overflows "
                                             "32-bit arithmetic. The runtime does not check that, so the results are "
                                             "arbitrary and differ between processors; those shown here are x86-64's",
                                             output, nameOf(model, id), factor)),
                        "The output was all but zero during calibration, or an input's range is stretched by a huge "
                        "constant. Calibrate on data that reaches this node, or remove the branch if it is dead.",
                        id.subgraph, id.node, op.outputs[0]});
    findings.back().cause = Cause::IntegerOverflow;
}

} // namespace

void checkQuantization(const Model& model, NodeId id, Findings& findings)
{
    const Operator& op = model.at(id);
    const std::vector<int>& graphInputs = model.subgraphs[id.subgraph].inputs;
    // A computed tensor is the concern of the node that writes it.
    for (const int tensor : op.inputs) {
        if (tensor >= 0 &&
            (model.at(TensorId{id.subgraph, tensor}).isConstant() || std::ranges::count(graphInputs, tensor) > 0)) {
            checkParameters(model, id, tensor, findings);
        }
    }
    for (const int tensor : op.outputs) {
        if (tensor >= 0) {
            checkParameters(model, id, tensor, findings);
        }
    }
    if (const std::optional<BiasedOperands> positions = biasedOperandsOf(model.codeOf(id).op)) {
        checkBiasScale(model, id, *positions, findings);
    }
    checkMultiplier(model, id, findings);
}

} // namespace tensorstep::diagnosis
