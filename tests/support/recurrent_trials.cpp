#include "tests/support/recurrent_trials.h"

#include "core/runtime/elements.h"

namespace tensorstep::test {
namespace {

using enum DataType;
using Operand = Trial::Operand;

constexpr int64_t kRelu = 1;
constexpr int64_t kTanh = 4;

/// The sizes and types of one node, and operands that fit them.
struct Layer {
    Dice& dice;
    DataType type;
    DataType weightType = type == Int8 || dice.oneIn(2) ? Int8 : Float32;
    int64_t batches = dice.integer(1, 3);
    int64_t depth = length();
    int64_t units = length();

    /// Below, at and around the widths of the vectors.
    int64_t length() const { return dice.choice({dice.integer(1, 15), dice.integer(16, 70), 16 * dice.integer(1, 5)}); }
    bool isHybrid() const { return type != weightType; }

    Operand input(bool sequence) const
    {
        const Shape shape = sequence ? Shape{batches, dice.integer(1, 4), depth} : Shape{batches, depth};
        return {dice.values(type, shape, 1), dice.quantization(type, 0.01)};
    }

    Operand matrix(int64_t rows, int64_t columns, DataType of) const
    {
        const Quantization scale{{dice.quantization(Int8, of == Int16 ? 1e-5 : 0.002).scale()}, {0}};
        return {dice.values(of, {rows, columns}, 0.25), of == Float32 ? Quantization() : scale, true};
    }

    Operand matrix(int64_t rows, int64_t columns) const { return matrix(rows, columns, weightType); }

    Operand bias(int64_t count) const
    {
        Tensor values = dice.values(type == Float32 ? Float32 : Int32, {count}, 1);
        for (int64_t i = 0; type != Float32 && i < count; ++i) {
            setInteger(values, i, integerAt(values, i) >> (dice.oneIn(30) ? 0 : 16));
        }
        return {values, {}, true};
    }

    Operand state(int64_t count, DataType of, Quantization quantization = {}) const
    {
        return {
            .value = Tensor::zeros(of, {batches, count}), .quantization = std::move(quantization), .variable = true};
    }

    Options options(int64_t activation, int64_t rank = 0) const
    {
        return Options({{"fused_activation_function", activation},
                        {"asymmetric_quantize_inputs", dice.oneIn(2)},
                        {"merge_outputs", true},
                        {"rank", rank}});
    }
};

/// The 17 weights and biases of one direction.
void addLstmParameters(const Layer& layer, int64_t outputs, bool projects, std::vector<Operand>& operands)
{
    const bool coupled = layer.dice.oneIn(3);
    const auto addGates = [&](const std::function<Operand()>& make) {
        for (int gate = 0; gate < 4; ++gate) {
            operands.push_back(gate == 0 && coupled ? Operand() : make());
        }
    };
    addGates([&] { return layer.matrix(layer.units, layer.depth); });
    addGates([&] { return layer.matrix(layer.units, outputs); });
    operands.resize(operands.size() + 3);
    addGates([&] { return layer.bias(layer.units); });
    operands.push_back(projects ? layer.matrix(outputs, layer.units) : Operand());
    operands.push_back(projects ? layer.bias(outputs) : Operand());
}

} // namespace

Trial lstmTrial(Dice& dice)
{
    const Op op = dice.choice({Op::Lstm, Op::UnidirectionalSequenceLstm, Op::BidirectionalSequenceLstm});
    const int directions = op == Op::BidirectionalSequenceLstm ? 2 : 1;
    const Layer layer{dice, directions == 1 && dice.oneIn(2) ? Int8 : Float32};
    const bool projects = dice.oneIn(3);
    const int64_t outputs = projects ? layer.length() : layer.units;
    // In a hybrid node, the last bit of an activation can move a quantized state by a whole step.
    Trial trial{.op = op,
                .options = layer.options(kTanh),
                .inputs = {layer.input(op != Op::Lstm)},
                .output = TensorInfo{.type = layer.type, .quantization = dice.quantization(layer.type, 0.008)},
                .tolerance = layer.isHybrid() ? 0.02 : 1e-4};
    for (int direction = 0; direction < directions; ++direction) {
        addLstmParameters(layer, outputs, projects, trial.inputs);
    }
    const Quantization cell{{std::ldexp(1.0F, static_cast<int>(dice.integer(-15, -9)))}, {0}};
    for (int direction = 0; direction < directions; ++direction) {
        trial.inputs.push_back(layer.state(outputs, layer.type, trial.output.quantization));
        trial.inputs.push_back(layer.type == Int8 ? layer.state(layer.units, Int16, cell)
                                                  : layer.state(layer.units, Float32));
    }
    trial.inputs.resize(directions == 2 ? 48 : 20);
    trial.intermediates.resize(layer.type == Int8 ? 5 : 0, dice.quantization(Int8, 0.008));
    return trial;
}

Trial rnnTrial(Dice& dice)
{
    const Op op = dice.choice({Op::Rnn, Op::UnidirectionalSequenceRnn, Op::BidirectionalSequenceRnn});
    const int directions = op == Op::BidirectionalSequenceRnn ? 2 : 1;
    const Layer layer{dice, Float32};
    const int64_t activation = layer.isHybrid() || dice.oneIn(2) ? kRelu : kTanh;
    Trial trial{.op = op,
                .options = layer.options(activation),
                .inputs = {layer.input(op != Op::Rnn)},
                .tolerance = layer.isHybrid() ? 0 : 1e-4};
    for (int direction = 0; direction < directions; ++direction) {
        trial.inputs.push_back(layer.matrix(layer.units, layer.depth));
        trial.inputs.push_back(layer.matrix(layer.units, layer.units));
        trial.inputs.push_back(layer.bias(layer.units));
        trial.inputs.push_back(layer.state(layer.units, Float32));
    }
    // After RELU, sums of the largest floats would overflow in one order and not in another.
    if (activation == kTanh && dice.oneIn(2)) {
        Tensor& spoiled = trial.inputs[dice.integer(0, 1)].value;
        setNumber(spoiled, dice.integer(0, spoiled.count() - 1), dice.choice({std::nan(""), HUGE_VAL}));
    }
    trial.inputs.resize(directions == 2 ? 12 : 5);
    return trial;
}

Trial svdfTrial(Dice& dice)
{
    const Layer layer{dice, dice.choice({Float32, Int8})};
    const int64_t rank = dice.integer(1, 2);
    const int64_t filters = rank * layer.units;
    const int64_t memory = dice.integer(1, 9);
    const DataType memoryType = layer.type == Int8 ? dice.choice({Int8, Int16}) : Float32;
    return {.op = Op::Svdf,
            .options = layer.options(0, rank),
            .inputs = {layer.input(false), layer.matrix(filters, layer.depth),
                       layer.matrix(filters, memory, layer.type == Int8 ? memoryType : layer.weightType),
                       layer.bias(layer.units),
                       layer.state(filters * memory, memoryType,
                                   dice.quantization(memoryType, memoryType == Int16 ? 1e-4 : 0.02))},
            .output = TensorInfo{.type = layer.type, .quantization = dice.quantization(layer.type, 0.02)},
            .tolerance = layer.isHybrid() ? 0 : 1e-4};
}

} // namespace tensorstep::test
