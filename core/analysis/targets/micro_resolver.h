#pragma once

#include "core/model/model.h"

namespace tensorstep {

/// C++ that registers the model's operators with TFLite Micro, and makes room for its resource variables.
std::string microResolverCode(const Model& model);

} // namespace tensorstep
