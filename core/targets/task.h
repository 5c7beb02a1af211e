#pragma once

// What the TensorFlow Lite Task library and MediaPipe Tasks need of a model's inputs, outputs and metadata.

#include "core/targets/rules/refusal.h"

#include <vector>

namespace tensorstep::targets {

/// For the task that the inputs and outputs suggest. Messages are the Task library's.
std::vector<Refusal> taskRefusals(const Model& model);

/// Whether MediaPipe's resolver adds this custom operator.
bool isMediaPipeOperator(const OperatorCode& code);

} // namespace tensorstep::targets
