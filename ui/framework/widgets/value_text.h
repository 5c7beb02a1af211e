#pragma once

#include "core/runtime/real_values.h"

#include <QString>

namespace tensorstep::ui {

/// One line about a value: its real elements if there are few, else their range. It reads all of them.
QString valueDigest(const Tensor& value, const RealMapping& mapping);

} // namespace tensorstep::ui
