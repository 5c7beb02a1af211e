#pragma once

#include "core/base/cancel.h"
#include "core/base/path.h"
#include "core/runtime/tensor.h"

#include <string>
#include <string_view>

namespace tensorstep {

/// Untrusted text as one CSV cell that no spreadsheet runs as a formula. Write numbers without it.
std::string csvCell(std::string_view text);
/// One line for each row of the last axis.
void writeCsv(const Path& path, const Tensor& tensor, const CancelFlag& cancel = CancelFlag::never());
/// The bytes as a model file stores them, with no header.
void writeRaw(const Path& path, const Tensor& tensor);

} // namespace tensorstep
