// The int8 LSTMs. A gate's sum is an int16 with three integer bits, and the gate itself an int16 fraction.
// The node's intermediate tensors carry only scales, and their number tells the two schemes apart.

#include "core/kernels/recurrent/lstm.h"
#include "core/kernels/support/fixed_point.h"
#include "core/kernels/support/quantized_unary.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

constexpr int kFractionBits = 15;
constexpr int kSumIntegerBits = 3;
constexpr int kSumFractionBits = kFractionBits - kSumIntegerBits;
constexpr float kFractionStep = 1.0F / (1 << kFractionBits);
constexpr float kSumStep = 1.0F / (1 << kSumFractionBits);
/// Normalized values, and the biases that are added to them, have this many more fraction bits.
constexpr int kNormBits = 10;

using Vector = std::vector<int16_t>;

/// One batch's vectors at one step.
struct IntegerRows {
    int64_t batch = 0;
    std::span<const int8_t> input;
    std::span<int8_t> output;
    std::span<int16_t> cell;
};

const Quantization& intermediate(const Node& node, int position)
{
    const Quantization& quantization = node.intermediateInfo(position).quantization;
    require(quantization.scale() > 0, "its intermediate {} needs one positive quantization scale", position);
    return quantization;
}

/// NaN gives the lowest value.
template <class T>
T truncateSaturating(float value)
{
    return static_cast<T>(std::fmin(std::fmax(value, std::numeric_limits<T>::min()), std::numeric_limits<T>::max()));
}

/// Wraps where the stock runtime does.
int16_t shiftedProduct(int32_t a, int32_t b, int shift)
{
    return static_cast<int16_t>(roundingShiftRight(a * b, shift));
}

template <class T>
void clip(std::span<T> values, T limit)
{
    if (limit > 0) {
        std::ranges::transform(values, values.begin(), Bounds<T>{static_cast<T>(-limit), limit});
    }
}

/// What both schemes read for a gate. Its two products land in steps of their own scales.
struct GateWeights {
    GateWeights() = default;

    GateWeights(const Node& node, const Lstm& lstm, int gate, float inputScale, float recurrentScale)
        : input(IntegerWeights::of(node, lstm.gates[gate].inputWeights, {lstm.cells, lstm.depth},
                                   node.inputInfo(0).quantization, inputScale)),
          recurrent(IntegerWeights::of(node, lstm.gates[gate].recurrentWeights, {lstm.cells, lstm.outputs},
                                       node.inputInfo(lstm.outputState).quantization, recurrentScale)),
          bias(node.in<int32_t>(lstm.gates[gate].bias)),
          normWeights(optionalVector<int16_t>(node, lstm.gates[gate].normWeights, lstm.cells)),
          normScale(normWeights.empty() ? 0 : scaleOf(node, lstm.gates[gate].normWeights))
    {}

    IntegerWeights input;
    IntegerWeights recurrent;
    std::span<const int32_t> bias;
    std::span<const int16_t> normWeights;
    float normScale = 0;
};

/// The steps that both schemes share.
class IntegerCell {
public:
    virtual ~IntegerCell() = default;
    IntegerCell(const IntegerCell&) = delete;
    IntegerCell& operator=(const IntegerCell&) = delete;

    void step(const IntegerRows& rows) const
    {
        const Vector input = lstm_.hasInputGate() ? gate(InputGate, rows) : Vector();
        const Vector forget = gate(ForgetGate, rows);
        const Vector candidate = gate(CandidateGate, rows);
        for (int64_t i = 0; i < lstm_.cells; ++i) {
            const int32_t admitted = input.empty() ? INT16_MAX - forget[i] : input[i];
            rows.cell[i] = saturate<int16_t>(product(forget[i], rows.cell[i], kFractionBits) +
                                             product(admitted, candidate[i], kFractionBits + cellIntegerBits_));
        }
        clip(rows.cell, cellClip_);
        writeOutput(gate(OutputGate, rows), rows);
    }

protected:
    IntegerCell(const Node& node, const Lstm& lstm)
        : lstm_(lstm),
          isMicro_(node.numerics() == Numerics::Tflm),
          cellClip_(truncateSaturating<int16_t>(lstm.cellClip / scaleOf(node, lstm.cellState))),
          outputClip_(truncateSaturating<int8_t>(lstm.projectionClip / node.outputInfo(0).quantization.scale())),
          outputZero_(node.inputInfo(lstm.outputState).quantization.zeroPoint()),
          projectionBias_(optionalVector<int32_t>(node, lstm.projectionBias, lstm.outputs))
    {
        constexpr int kMostCellIntegerBits = 6;
        constexpr float kPowerOfTwoSlack = 1e-3F;
        const float bits = std::log2(scaleOf(node, lstm.cellState)) + kFractionBits;
        const float whole = std::round(bits);
        node.requireInput(std::abs(bits - whole) < kPowerOfTwoSlack && whole >= 0 && whole <= kMostCellIntegerBits,
                          lstm.cellState, "has scale {}, expected a power of two from 2^-15 to 2^-9",
                          scaleOf(node, lstm.cellState));
        cellIntegerBits_ = static_cast<int>(whole);
    }

    const Lstm& lstm() const { return lstm_; }
    /// TFLite Micro builds its cell from the arithmetic of its MUL, LOGISTIC and TANH.
    bool isMicro() const { return isMicro_; }
    int cellIntegerBits() const { return cellIntegerBits_; }
    void ignoreCellClip() { cellClip_ = 0; }
    std::span<const int32_t> projectionBias() const { return projectionBias_; }

    /// Fills the output from the projection's rescaled sums.
    void project(const IntegerRows& rows, const std::function<int32_t(int64_t row)>& sum) const
    {
        for (int64_t row = 0; row < lstm_.outputs; ++row) {
            rows.output[row] = saturate<int8_t>(int64_t{sum(row)} + outputZero_);
        }
        clip(rows.output, outputClip_);
    }

private:
    int16_t product(int32_t a, int32_t b, int shift) const
    {
        return isMicro_ ? saturate<int16_t>(Multiplier{1 << 30, 1 - shift}.apply(a * b)) : shiftedProduct(a, b, shift);
    }

    virtual Vector gate(Gate gate, const IntegerRows& rows) const = 0;
    virtual void writeOutput(const Vector& outputGate, const IntegerRows& rows) const = 0;

    const Lstm& lstm_;
    bool isMicro_;
    int cellIntegerBits_ = 0;
    int16_t cellClip_;
    int8_t outputClip_;
    int32_t outputZero_;
    std::span<const int32_t> projectionBias_;
};

/// Products land in 16 bits, and everything is fixed point. Intermediates: the four gates' sums, then the hidden value.
class WideCell final : public IntegerCell {
public:
    static constexpr int kIntermediates = 5;

    WideCell(const Node& node, const Lstm& lstm) : IntegerCell(node, lstm)
    {
        for (int gate = lstm.firstGate(); gate < GateCount; ++gate) {
            const Lstm::GateOperands& operands = lstm.gates[gate];
            const float scale = operands.normWeights != kAbsent ? intermediate(node, gate).scale() : kSumStep;
            gates_[gate] = {node, lstm, gate, scale, scale};
            if (operands.peephole != kAbsent) {
                const float product = std::ldexp(scaleOf(node, operands.peephole), cellIntegerBits() - kFractionBits);
                peepholes_[gate] = {node.in<int16_t>(operands.peephole), Multiplier::of(product / scale)};
            }
        }
        if (isMicro() && lstm.projection == kAbsent) {
            toHidden_ = Affine::ofInput(node, lstm.outputState)
                            .requantizer(double{kFractionStep * kFractionStep} / scaleOf(node, lstm.outputState));
            return;
        }
        const Quantization& hidden = intermediate(node, GateCount);
        toHidden_ = {Multiplier::of(kFractionStep * kFractionStep / hidden.scale()), hidden.zeroPoint(), INT8_MIN,
                     INT8_MAX};
        if (lstm.projection != kAbsent) {
            projection_ = IntegerWeights::of(node, lstm.projection, {lstm.outputs, lstm.cells}, hidden,
                                             scaleOf(node, lstm.outputState));
            // Before a projection the stock runtime stores the hidden value around the negated zero point.
            projection_.zeroPoint = toHidden_.zeroPoint = -hidden.zeroPoint();
        }
    }

private:
    struct Peephole {
        std::span<const int16_t> weights;
        Multiplier multiplier;
    };

    Vector gate(Gate gate, const IntegerRows& rows) const override
    {
        const GateWeights& weights = gates_[gate];
        const bool normalized = !weights.normWeights.empty();
        const RecurrentRoutines& routines = lstm().routines;
        const auto fromInput =
            weights.input.products(routines, rows.input, normalized ? std::span<const int32_t>() : weights.bias);
        const auto fromOutput = weights.recurrent.products(routines, rows.output);
        Vector sums(lstm().cells);
        for (int64_t i = 0; i < lstm().cells; ++i) {
            const int32_t recurrent = isMicro() ? saturate<int16_t>(fromOutput[i]) : fromOutput[i];
            sums[i] = saturate<int16_t>(int64_t{saturate<int16_t>(fromInput[i])} + recurrent);
        }
        addPeephole(peepholes_[gate], rows, sums);
        if (normalized) {
            normalize(weights, sums);
        }
        squash(sums, kSumIntegerBits, gate == CandidateGate);
        return sums;
    }

    void squash(Vector& values, int integerBits, bool withTanh) const
    {
        if (!isMicro()) {
            (withTanh ? lstm().routines.fixedTanh : lstm().routines.fixedLogistic)(values, integerBits);
            return;
        }
        const int excess = integerBits - kSumIntegerBits;
        const Sigmoid16 table{3 << std::max(excess, 0), std::max(-excess, 0)};
        for (int16_t& value : values) {
            value = static_cast<int16_t>(withTanh ? table.tanh(value) : table.logistic(value));
        }
    }

    /// The stock runtime takes a row to be as long as the output. With a narrowing projection it so pairs cells with
    /// other cells' weights, and leaves the last cells of a step out.
    void addPeephole(const Peephole& peephole, const IntegerRows& rows, Vector& sums) const
    {
        const Pass& pass = lstm().pass;
        const int64_t length = std::min(lstm().outputs, lstm().cells);
        const int64_t first = pass.timeMajor ? rows.batch * lstm().cells : 0;
        const int64_t end = pass.timeMajor ? pass.batches() * length : length;
        for (int64_t i = 0; i < std::min(std::ssize(peephole.weights), end - first); ++i) {
            const int32_t product = peephole.multiplier.apply(peephole.weights[(first + i) % length] * rows.cell[i]);
            sums[i] = saturate<int16_t>(int64_t{sums[i]} + product);
        }
    }

    static void normalize(const GateWeights& weights, Vector& sums)
    {
        constexpr int64_t kUnit = 1 << kNormBits;
        constexpr float kFlatVariancePerScale = 10000;
        int64_t total = 0;
        int64_t squares = 0;
        for (const int64_t sum : sums) {
            total += sum;
            squares += sum * sum;
        }
        const int64_t mean = total * kUnit / std::ssize(sums);
        int64_t variance = (squares * (kUnit * kUnit / std::ssize(sums)) - mean * mean) / (kUnit * kUnit);
        if (variance < 1) {
            variance = static_cast<int64_t>(std::fmin(kFlatVariancePerScale * weights.normScale, 1 << 30));
        }
        const Multiplier overDeviation = fixed::inverseSquareRoot(variance);
        const Multiplier toSum = Multiplier::of(weights.normScale / kSumStep);
        for (size_t i = 0; i < sums.size(); ++i) {
            const int32_t standard = overDeviation.apply(static_cast<int32_t>(sums[i] * kUnit - mean));
            const int32_t weighted = standard * weights.normWeights[i] + weights.bias[i];
            sums[i] = saturate<int16_t>(toSum.apply(roundingShiftRight(weighted, kNormBits)));
        }
    }

    void writeOutput(const Vector& outputGate, const IntegerRows& rows) const override
    {
        Vector squashed(rows.cell.begin(), rows.cell.end());
        squash(squashed, cellIntegerBits(), true);
        std::vector<int8_t> hidden(lstm().cells);
        for (int64_t i = 0; i < lstm().cells; ++i) {
            hidden[i] = static_cast<int8_t>(toHidden_(outputGate[i] * squashed[i]));
        }
        if (lstm().projection == kAbsent) {
            std::ranges::copy(hidden, rows.output.begin());
        } else {
            const auto sums = projection_.products(lstm().routines, hidden, projectionBias());
            project(rows, [&](int64_t row) { return sums[row]; });
        }
    }

    std::array<GateWeights, GateCount> gates_;
    std::array<Peephole, GateCount> peepholes_;
    Requantizer toHidden_;
    IntegerWeights projection_;
};

/// Products land in 8 bits; normalization and activations pass through float.
/// Intermediates, for each gate: its sum, its input product and its recurrent product.
class NarrowCell final : public IntegerCell {
public:
    static constexpr int kIntermediates = 12;

    /// The scheme never has an input gate, and ignores peepholes.
    NarrowCell(const Node& node, const Lstm& lstm) : IntegerCell(node, lstm)
    {
        require(lstm.projection != kAbsent && lstm.gates[ForgetGate].normWeights != kAbsent,
                "with {} intermediates it needs layer normalization and a projection", kIntermediates);
        node.requireInput(cellIntegerBits() == 0, lstm.cellState, "has scale {}, expected 2^-15",
                          scaleOf(node, lstm.cellState));
        if (lstm.cellClip >= 1) {
            ignoreCellClip();
        }
        for (int gate = ForgetGate; gate < GateCount; ++gate) {
            const float sumScale = intermediate(node, 3 * gate).scale();
            const Quantization& input = intermediate(node, 3 * gate + 1);
            const Quantization& recurrent = intermediate(node, 3 * gate + 2);
            gates_[gate] = {{node, lstm, gate, input.scale(), recurrent.scale()},
                            {Multiplier::of(input.scale() / sumScale), input.zeroPoint()},
                            {Multiplier::of(recurrent.scale() / sumScale), recurrent.zeroPoint()}};
        }
        // The stock runtime reads this multiplier from past the end of its table, and finds next to nothing.
        gates_[OutputGate].recurrent.multiplier = {};
        projection_ = IntegerWeights::of(node, lstm.projection, {lstm.outputs, lstm.cells}, {.scales = {kFractionStep}},
                                         scaleOf(node, lstm.outputState));
    }

private:
    /// Squeezes a product into int8, then brings it to the scale of the sum.
    struct Term {
        Multiplier multiplier;
        int32_t zeroPoint = 0;

        int64_t operator()(int32_t product) const
        {
            return multiplier.apply(saturate<int8_t>(int64_t{product} + zeroPoint) - zeroPoint);
        }
    };

    struct NarrowGate {
        GateWeights weights;
        Term input;
        Term recurrent;
    };

    static int16_t fractionOf(float value) { return truncateSaturating<int16_t>(value / kFractionStep); }

    Vector gate(Gate gate, const IntegerRows& rows) const override
    {
        const auto& [weights, input, recurrent] = gates_[gate];
        const auto fromInput = weights.input.products(lstm().routines, rows.input);
        const auto fromOutput = weights.recurrent.products(lstm().routines, rows.output);
        Vector sums(lstm().cells);
        for (int64_t i = 0; i < lstm().cells; ++i) {
            sums[i] = saturate<int16_t>(input(fromInput[i]) + recurrent(fromOutput[i]));
        }
        normalize(weights, sums);
        for (int16_t& sum : sums) {
            const float real = static_cast<float>(sum) * kSumStep;
            sum = fractionOf(gate == CandidateGate ? std::tanh(real) : logistic(real));
        }
        return sums;
    }

    /// TensorFlow 2.19.1 fuses these multiplications, which shows when the sums hardly vary.
    static void normalize(const GateWeights& weights, Vector& sums)
    {
        constexpr float kFlatVariance = 1e-8F;
        float total = 0;
        float squares = 0;
        for (const float sum : sums) {
            total += sum;
            squares = std::fma(sum, sum, squares);
        }
        const auto count = static_cast<float>(sums.size());
        const float mean = total / count;
        const float variance = std::fma(-mean, mean, squares / count);
        const float overDeviation = 1 / std::sqrt(variance == 0 ? kFlatVariance : variance);
        const float biasScale = std::ldexp(weights.normScale, -kNormBits);
        for (size_t i = 0; i < sums.size(); ++i) {
            const float standard = (static_cast<float>(sums[i]) - mean) * overDeviation;
            const float real = std::fma(standard * static_cast<float>(weights.normWeights[i]), weights.normScale,
                                        static_cast<float>(weights.bias[i]) * biasScale);
            sums[i] = truncateSaturating<int16_t>(std::round(real / kSumStep));
        }
    }

    void writeOutput(const Vector& outputGate, const IntegerRows& rows) const override
    {
        Vector hidden(lstm().cells);
        for (int64_t i = 0; i < lstm().cells; ++i) {
            const int16_t squashed = fractionOf(std::tanh(static_cast<float>(rows.cell[i]) * kFractionStep));
            hidden[i] = shiftedProduct(outputGate[i], squashed, kFractionBits);
        }
        project(rows, [&](int64_t row) {
            const int64_t sum = integerDot(rowOf(projection_.values, row, lstm().cells), std::span(hidden));
            return projection_.multiplier.applyWide(sum + (projectionBias().empty() ? 0 : projectionBias()[row]));
        });
    }

    std::array<NarrowGate, GateCount> gates_;
    IntegerWeights projection_;
};

Tensor run(Node& node, const Lstm& lstm, const IntegerCell& cell)
{
    const Pass& pass = lstm.pass;
    Tensor outputState = copyOfState(node, lstm.outputState, DataType::Int8, pass.batches(), lstm.outputs);
    Tensor cellState = copyOfState(node, lstm.cellState, DataType::Int16, pass.batches(), lstm.cells);
    Tensor output = Tensor::uninitialized(DataType::Int8, pass.shapeWithDepth(lstm.outputs));
    pass.forEachRow(node, [&](int64_t batch, int64_t row) {
        const IntegerRows rows{batch, rowOf(node.in<int8_t>(0), row, lstm.depth),
                               rowOf(outputState.mutableValues<int8_t>(), batch, lstm.outputs),
                               rowOf(cellState.mutableValues<int16_t>(), batch, lstm.cells)};
        cell.step(rows);
        std::ranges::copy(rows.output, rowOf(output.mutableValues<int8_t>(), row, lstm.outputs).begin());
    });
    node.setVariable(lstm.outputState, std::move(outputState));
    node.setVariable(lstm.cellState, std::move(cellState));
    return output;
}

} // namespace

Tensor runIntegerLstm(Node& node, const Lstm& lstm)
{
    if (node.intermediateCount() == NarrowCell::kIntermediates && node.code().op == Op::Lstm) {
        Lstm coupled = lstm;
        coupled.gates[InputGate] = {};
        return run(node, coupled, NarrowCell(node, coupled));
    }
    require(node.intermediateCount() == WideCell::kIntermediates || node.numerics() == Numerics::Tflm,
            "it has {} intermediate tensors, expected {}", node.intermediateCount(), WideCell::kIntermediates);
    return run(node, lstm, WideCell(node, lstm));
}

} // namespace tensorstep::kernels
