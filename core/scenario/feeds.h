#pragma once

// Outputs that go back into inputs.

#include "core/base/path.h"
#include "core/io/input_source.h"
#include "core/scenario/origin.h"

namespace tensorstep {

/// What a Feed source calls an output: its signature's name for it, which holds across signatures, or else "t7".
std::string feedKeyOf(const Model& model, TensorId output);

struct LikelyFeed {
    int input = 0;
    int output = 0;
    /// Otherwise only their types and shapes suggest it.
    bool byName = false;
};

/// The outputs that seem to be the next values of inputs, among the inputs that are random so far.
std::vector<LikelyFeed> likelyFeeds(const Model& model, int subgraph, const InputSources& given);
/// The sources with all of those fed.
InputSources withLikelyFeeds(const Model& model, int subgraph, InputSources given);

/// The outputs of all signatures, and of the input's own subgraph, the likeliest for this input first.
std::vector<std::string> feedKeysFor(const Model& model, TensorId input);

/// The input that a file or folder is streamed into unless one is named: among those without a source that are no
/// likely state, one that takes sound if it is sound, and else the largest. Fails when there is none.
int streamedInputFor(const Model& model, int subgraph, const Path& path, const InputSources& given);

/// Fails, naming both ends, unless a value of this shape in `output` can go into `input`, which has `inputShape`.
void requireFeedFits(const Model& model, TensorId output, const Shape& shape, TensorId input, const Shape& inputShape);
/// The value as the input stores it.
PreparedInput fedInput(const Model& model, const FedValue& fed, TensorId input, const Shape& inputShape);

} // namespace tensorstep
