#pragma once

#include "app/cli/parser.h"
#include "core/io/input_source.h"

namespace tensorstep::app {

/// --inputs, --input, --input-text, --input-fill, --input-shape, and the options for images.
struct InputArguments {
    std::string archive;
    std::vector<std::string> files;
    std::vector<std::string> texts;
    std::vector<std::string> fills;
    std::vector<std::string> shapes;
    std::string resize = "stretch";
    std::string layout = "auto";
    std::string colors = "auto";
    std::string normalization = "auto";
    bool ignoreExif = false;
    bool storedNumbers = false;

    void declare(Parser& parser);
    ImageOptions imageOptions() const;
    /// By tensor index; an input that no argument mentions is absent.
    std::map<int, InputSource> sources(const Model& model, int subgraph) const;
    /// Prints the notices.
    PreparedInputs prepare(const Model& model, int subgraph, uint64_t seed) const;
    /// `prepare`'s values, in the order of the subgraph's inputs.
    std::vector<Tensor> load(const Model& model, int subgraph, uint64_t seed) const;
};

/// --labels.
struct LabelArguments {
    std::string path;

    void declare(Parser& parser);
    /// The file's labels, or without one those that the model embeds for the output.
    std::vector<std::string> labels(const Model& model, TensorId output) const;
};

} // namespace tensorstep::app
