#include "core/runtime/numerics.h"

#include <algorithm>

namespace tensorstep {

std::string toString(Numerics numerics)
{
    constexpr std::array kNames{"reference", "xnnpack", "optimized", "tflm", "fp16", "real"};
    return kNames.at(static_cast<size_t>(numerics));
}

std::optional<Numerics> numericsNamed(std::string_view name)
{
    const auto* found = std::ranges::find(kAllNumerics, name, [](Numerics each) { return toString(each); });
    return found != kAllNumerics.end() ? std::optional(*found) : std::nullopt;
}

std::string descriptionOf(Numerics numerics)
{
    constexpr std::array kDescriptions{
        "the arithmetic of LiteRT's reference kernels",
        "the integers of LiteRT's default interpreter, with XNNPACK",
        "the integers of LiteRT's optimized kernels, without XNNPACK",
        "the integers of TFLite Micro",
        "tensors and weights in half precision, as on a GPU that may lose precision",
        "dequantized weights, and nothing rounded or clamped to a tensor's range",
    };
    return kDescriptions.at(static_cast<size_t>(numerics));
}

} // namespace tensorstep
