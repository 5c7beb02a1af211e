#pragma once

#include "core/base/data_type.h"

#include <optional>
#include <string>

namespace tensorstep {

/// TensorFlow's numbering of element types, which is neither the file's nor the plugin ABI's.
enum class TfType : int32_t { Invalid = 0 };

/// "DT_FLOAT", or "DT_57" when unknown.
std::string toString(TfType type);
/// The type that stores it in a model, so DT_QINT8 is int8; nothing when there is none.
std::optional<DataType> storageOf(TfType type);
std::optional<TfType> tfTypeOf(DataType type);

} // namespace tensorstep
