#pragma once

#include "core/runtime/registration.h"

#include <tensorstep/plugin.h>

#include <memory>

namespace tensorstep::plugin {

/// Runs a kernel with TFLite's entry points as one of ours. `owner` keeps its code loaded.
Registration hostedRegistration(const OperatorCode& code, const TfLiteRegistration& kernel,
                                std::shared_ptr<const void> owner);

} // namespace tensorstep::plugin
