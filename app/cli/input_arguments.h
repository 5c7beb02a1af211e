#pragma once

#include "app/cli/parser.h"
#include "core/base/path.h"
#include "core/io/input_source.h"

namespace tensorstep::app {

/// --inputs, --input, --input-text, --input-fill, --input-shape, --stream, --feed, and the options for images and
/// sound.
struct InputArguments {
    Path archive;
    std::vector<std::string> files;
    std::vector<std::string> texts;
    std::vector<std::string> fills;
    std::vector<std::string> shapes;
    std::vector<std::string> streams;
    std::vector<std::string> feeds;
    std::optional<int64_t> hop;
    Path frontEnd;
    std::optional<int64_t> frontEndHop;
    std::optional<int64_t> sampleRate;
    std::string resize = "stretch";
    std::string filter = "antialiased";
    std::string layout = "auto";
    std::string colors = "auto";
    std::string normalization = "auto";
    bool ignoreExif = false;
    bool storedNumbers = false;

    void declare(Parser& parser);
    ImageOptions imageOptions() const;
    /// `earlier`, as from a workspace, with what the arguments give in its place. Other inputs are absent.
    InputSources sources(const Model& model, int subgraph, InputSources earlier = {}) const;
};

/// --labels.
struct LabelArguments {
    Path path;

    void declare(Parser& parser);
    /// The file's labels, or without one those that the model embeds for the output.
    std::vector<std::string> labels(const Model& model, TensorId output) const;
};

} // namespace tensorstep::app
