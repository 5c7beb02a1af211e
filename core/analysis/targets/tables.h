#pragma once

// Which runtime has which operator.

#include "core/model/model.h"

#include <string_view>

namespace tensorstep {

/// The method of MicroMutableOpResolver that adds the operator, such as "AddConv2D"; empty when there is none.
std::string_view microMethodOf(const OperatorCode& code);
/// The function that adds a custom operator which LiteRT ships but does not register; else empty.
std::string_view optionalRegistererOf(std::string_view customName);
bool isKnownToGpu(const OperatorCode& code);

} // namespace tensorstep
