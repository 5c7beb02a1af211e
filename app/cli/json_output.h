#pragma once

#include "core/runtime/tensor.h"

#include <nlohmann/json.hpp>

namespace tensorstep::app {

using Json = nlohmann::ordered_json;

/// A number, or "nan", "inf" or "-inf".
Json jsonNumber(double value);
/// The same with the fewest digits that identify the float: 0.1, not 0.10000000149.
Json jsonNumber(float value);
/// An element in its own kind: integer, float, boolean, text, or [real, imaginary].
Json jsonElement(const Tensor& tensor, int64_t index);

template <class T>
Json jsonOrNull(const std::optional<T>& value)
{
    return value ? Json(*value) : Json();
}

/// Writes the document to standard output as ASCII, so that no name can steer a terminal. Invalid UTF-8 becomes U+FFFD.
void printJson(const Json& document);

} // namespace tensorstep::app
