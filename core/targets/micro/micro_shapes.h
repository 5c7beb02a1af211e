#pragma once

// TFLite Micro infers no shapes. These tests say whether those in the file are the ones that a kernel insists on.

#include "core/targets/rules/node_facts.h"

namespace tensorstep::targets {

bool keepsElementCount(const NodeFacts& node);
/// For an operator that joins or splits tensors.
bool keepsTotalCount(const NodeFacts& node);
bool broadcastFits(const NodeFacts& node);
bool reductionFits(const NodeFacts& node);
bool fullyConnectedFits(const NodeFacts& node);
/// The batches and channels of a convolution or pool, and then its height and width.
bool imageFits(const NodeFacts& node);
bool windowsFit(const NodeFacts& node);
bool reshapeFits(const NodeFacts& node);
bool expandDimsFits(const NodeFacts& node);
bool padFits(const NodeFacts& node);
bool stridedSliceFits(const NodeFacts& node);
bool selectFits(const NodeFacts& node);
bool matrixProductFits(const NodeFacts& node);
bool embeddingFits(const NodeFacts& node);
bool svdfFits(const NodeFacts& node);
bool lstmFits(const NodeFacts& node);
/// Whether the values that IF or WHILE copies have the same size on both sides.
bool calleesFit(const NodeFacts& node);

} // namespace tensorstep::targets
