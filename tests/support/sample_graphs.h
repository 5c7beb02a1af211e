#pragma once

// Graphs of any size for the tests and benchmarks of layout and drawing. They are built in memory, and can run.

#include "tests/support/model_builder.h"

namespace tensorstep::test {

/// Assembles a one-subgraph Model whose tensors are all float32 of shape 1×4.
class GraphSketch {
public:
    GraphSketch();

    int addInput(std::string name);
    int addConstant(std::string name = "weights");
    /// Returns the node's one output.
    int addNode(Op op, std::vector<int> inputs, std::string outputName = {});
    ModelPtr finish(std::vector<int> outputs);

    Model& model() { return *model_; }
    Subgraph& subgraph() { return model_->subgraphs[0]; }

private:
    int addTensor(std::string name);

    std::shared_ptr<Model> model_;
};

/// Each node reads one to three earlier tensors, mostly recent ones. With `cycles`, some read later ones.
ModelPtr randomGraph(int operators, unsigned seed, bool cycles = false);
/// Residual blocks of ten operators with nested names, each of which reads the input "mask".
ModelPtr maskedBlocks(int operators);
/// One input read by `width` nodes, whose outputs one node joins.
ModelPtr fanGraph(int width);
/// A chain whose second half also reads the first half in reverse, as a U-Net does.
ModelPtr skipGraph(int operators);

/// A sketched graph, to be saved as a file.
ModelBuilder builderOf(const Model& sketched);

} // namespace tensorstep::test
