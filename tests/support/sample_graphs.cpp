#include "tests/support/sample_graphs.h"

#include <algorithm>
#include <array>
#include <random>

namespace tensorstep::test {

GraphSketch::GraphSketch() : model_(std::make_shared<Model>())
{
    model_->path = "sketch.tflite";
    model_->subgraphs.resize(1);
    model_->buffers.resize(1);
}

int GraphSketch::addTensor(std::string name)
{
    subgraph().tensors.push_back({.name = std::move(name), .shape = {1, 4}});
    return static_cast<int>(subgraph().tensors.size()) - 1;
}

int GraphSketch::addInput(std::string name)
{
    subgraph().inputs.push_back(addTensor(std::move(name)));
    return subgraph().inputs.back();
}

int GraphSketch::addConstant(std::string name)
{
    alignas(float) static constexpr std::array<uint8_t, 16> kZeros{};
    const int tensor = addTensor(std::move(name));
    subgraph().tensors[tensor].data = kZeros;
    return tensor;
}

int GraphSketch::addNode(Op op, std::vector<int> inputs, std::string outputName)
{
    std::vector<OperatorCode>& codes = model_->operatorCodes;
    const auto code = static_cast<int>(std::ranges::find(codes, op, &OperatorCode::op) - codes.begin());
    if (code == std::ssize(codes)) {
        codes.push_back({.op = op});
    }
    const int output = addTensor(std::move(outputName));
    subgraph().operators.push_back({.code = code, .inputs = std::move(inputs), .outputs = {output}});
    return output;
}

ModelPtr GraphSketch::finish(std::vector<int> outputs)
{
    subgraph().outputs = std::move(outputs);
    return model_;
}

ModelPtr randomGraph(int operators, unsigned seed, bool cycles)
{
    std::minstd_rand random(seed + 1);
    const auto below = [&](size_t count) { return static_cast<int>(random() % count); };
    GraphSketch sketch;
    std::vector<int> made = {sketch.addInput("a"), sketch.addInput("b")};
    const size_t reach = 2 + below(12);
    for (int node = 0; node < operators; ++node) {
        std::vector<int> inputs;
        for (int count = 1 + below(5) / 2; count > 0; --count) {
            const size_t window = below(12) == 0 ? made.size() : std::min(reach, made.size());
            inputs.push_back(below(5) == 0 ? sketch.addConstant() : made[made.size() - 1 - below(window)]);
        }
        const std::string name = fmt::format("part_{}/step_{}/{}", node / 16, below(3), std::string(below(30), 'x'));
        made.push_back(sketch.addNode(inputs.size() == 1 ? Op::Cast : Op::AddN, inputs, name));
    }
    for (Operator& op : sketch.subgraph().operators) {
        if (cycles && below(8) == 0) {
            op.inputs.push_back(made[below(made.size())]);
        }
    }
    return sketch.finish({made.back(), made[below(made.size())]});
}

ModelPtr maskedBlocks(int operators)
{
    GraphSketch sketch;
    int x = sketch.addInput("tokens");
    const int mask = sketch.addInput("mask");
    for (int block = 0; block < operators / 10; ++block) {
        const std::string path = fmt::format("model/stage_{}/block_{}/", block / 10, block);
        const int q = sketch.addNode(Op::Mul, {x, sketch.addConstant()}, path + "attention/q");
        const int k = sketch.addNode(Op::Mul, {x, sketch.addConstant()}, path + "attention/k");
        const int v = sketch.addNode(Op::Mul, {x, sketch.addConstant()}, path + "attention/v");
        const int scores = sketch.addNode(Op::Mul, {q, k}, path + "attention/scores");
        const int masked = sketch.addNode(Op::Add, {scores, mask}, path + "attention/masked");
        const int mixed = sketch.addNode(Op::Mul, {masked, v}, path + "attention/mixed");
        x = sketch.addNode(Op::Add, {x, mixed}, path + "attention/residual");
        const int up = sketch.addNode(Op::Mul, {x, sketch.addConstant()}, path + "mlp/up");
        x = sketch.addNode(Op::Add, {x, sketch.addNode(Op::Tanh, {up}, path + "mlp/tanh")}, path + "mlp/residual");
    }
    return sketch.finish({x});
}

ModelPtr fanGraph(int width)
{
    GraphSketch sketch;
    const int input = sketch.addInput("x");
    std::vector<int> branches(width);
    std::ranges::generate(branches, [&] { return sketch.addNode(Op::Tanh, {input}); });
    return sketch.finish({sketch.addNode(Op::AddN, branches, "sum")});
}

ModelPtr skipGraph(int operators)
{
    GraphSketch sketch;
    std::vector<int> encoder = {sketch.addInput("x")};
    for (int node = 0; node < operators / 2; ++node) {
        encoder.push_back(sketch.addNode(Op::Tanh, {encoder.back()}));
    }
    int last = encoder.back();
    for (int node = operators / 2 - 1; node >= 0; --node) {
        last = sketch.addNode(Op::Add, {last, encoder[node]});
    }
    return sketch.finish({last});
}

ModelBuilder builderOf(const Model& sketched)
{
    const Subgraph& subgraph = sketched.subgraphs[0];
    ModelBuilder builder;
    for (int tensor = 0; tensor < std::ssize(subgraph.tensors); ++tensor) {
        const TensorInfo& info = subgraph.tensors[tensor];
        const TensorSpec spec{info.name, info.type, info.shape};
        if (info.isConstant()) {
            builder.constant(spec, info.data);
        } else if (std::ranges::count(subgraph.inputs, tensor) > 0) {
            builder.input(spec);
        } else {
            builder.tensor(spec);
        }
    }
    for (const Operator& op : subgraph.operators) {
        builder.op(sketched.operatorCodes[op.code].op, op.inputs, op.outputs);
    }
    for (const int tensor : subgraph.outputs) {
        builder.markOutput(tensor);
    }
    return builder;
}

} // namespace tensorstep::test
