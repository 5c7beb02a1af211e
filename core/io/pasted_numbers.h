#pragma once

#include <string>
#include <string_view>

namespace tensorstep {

struct PastedNumbers {
    std::string text;
    /// Its lines break anywhere, not at the ends of rows.
    bool wraps = false;
};

/// An array as NumPy, PyTorch or TensorFlow print it, or as Python or C declare it, without that syntax: only numbers,
/// commas and brackets remain, on the same lines. What could change the values, such as `/ 255`, stays too, and then
/// fails to be a number. Other text is left as it is.
PastedNumbers withoutSyntax(std::string_view text);

} // namespace tensorstep
