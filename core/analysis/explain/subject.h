#pragma once

// What the explainers of the operator families share.

#include "core/analysis/explain/explain.h"
#include "core/kernels/support/requantize.h"
#include "core/runtime/elements.h"
#include "core/runtime/float_view.h"
#include "core/runtime/registration.h"

namespace tensorstep::explaining {

/// Thrown for a form of an operator that cannot be explained. Its message completes "… is not covered: ".
class NotCovered : public Error {
public:
    using Error::Error;
};

/// An operand for a trial run of the kernel. Without a value it is omitted.
struct TrialInput {
    Tensor value;
    Quantization quantization = {};
};

ElementValue elementValue(const Model& model, TensorId id, const Tensor& value, int64_t element, std::string role);

/// The node, its values, and the output element in question.
struct Subject {
    const Model* model = nullptr;
    NodeId id;
    /// By position; empty for an omitted one.
    std::vector<Tensor> inputs;
    Tensor output;
    int outputPosition = 0;
    ExplainRequest request;
    const CancelFlag* cancel = nullptr;
    /// Those that the kernel asks: `Reference` once `viewAsFloat` has converted the operands.
    Numerics numerics = Numerics::Reference;
    /// Set by `viewAsFloat`.
    std::shared_ptr<const FloatView> floatView = {};

    Op op() const { return model->codeOf(id).op; }
    const Options& options() const { return model->at(id).options; }
    int64_t element() const { return request.element; }
    bool hasInput(int position) const { return position < std::ssize(inputs) && inputs[position]; }
    TensorId inputId(int position) const { return {id.subgraph, model->at(id).inputs.at(position)}; }
    /// As the kernel saw them.
    const TensorInfo& infoOf(TensorId tensor) const;
    const TensorInfo& inputInfo(int position) const { return infoOf(inputId(position)); }
    const TensorInfo& outputInfo() const { return infoOf(request.tensor); }
    ElementValue operand(int position, int64_t flatElement) const;

    /// For `fp16` and `real`: replaces the operands with those that the float kernel had.
    void viewAsFloat();
    /// Some elements of an input as a vector, quantized like the first of them.
    TrialInput pick(int position, std::span<const int64_t> elements) const;
    TrialInput pick(int position, int64_t flatElement) const { return pick(position, {&flatElement, 1}); }
    /// Shows `visit` the node as its kernel saw it, so that the kernels' own helpers can derive its parameters.
    void inspect(const std::function<void(Node&)>& visit) const;
    /// The untuned kernel's result for other operands. The output is quantized like the element in question.
    Tensor runKernel(const std::vector<TrialInput>& trialInputs, const Options& trialOptions) const;
    Tensor runKernel(const std::vector<TrialInput>& trialInputs, const Options& trialOptions,
                     const TensorInfo& trialOutput) const;

    /// As one element of the output's type.
    Tensor integerResult(int64_t value) const;
};

/// These elements, as a vector.
Tensor elementsOf(const Tensor& tensor, std::span<const int64_t> elements);
/// The indices of the `most` greatest sizes, greatest first. NaN counts as the greatest.
std::vector<size_t> largestFirst(const std::vector<double>& sizes, int64_t most);

/// "12 + 128", "12 − 3"
std::string sumText(int64_t value, int64_t addend);
/// "(12 + 128)" for the zero point -128, and "12" for 0.
std::string centredText(int64_t stored, int64_t zeroPoint);
double realOf(const kernels::Multiplier& multiplier);
/// Adds the steps from an accumulator to the stored result, and returns that. `factor` says what the multiplier is.
int32_t addRequantization(Derivation& derivation, const kernels::Requantizer& requantizer, const std::string& factor,
                          int64_t accumulator, bool wide = false);
/// Adds a step for the fused activation, if there is one.
void addActivation(Derivation& derivation, const Options& options, const std::string& before, const std::string& after);

// Each fills in the summary, operands, steps and recomputed value, or returns false for an operator of another family.
// `magnitude` is raised to the size of the intermediate values, on which rounding errors depend.
bool explainContraction(const Subject& subject, Derivation& derivation, double& magnitude);
bool explainWindow(const Subject& subject, Derivation& derivation, double& magnitude);
bool explainElementwise(const Subject& subject, Derivation& derivation);
bool explainMove(const Subject& subject, Derivation& derivation);

} // namespace tensorstep::explaining
