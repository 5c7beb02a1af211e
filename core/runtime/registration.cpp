#include "core/runtime/registration.h"

#include <array>

namespace tensorstep {

std::string toString(StockKind kind)
{
    constexpr std::array kNames{"builtin", "custom", "flex", "unresolved"};
    return kNames[static_cast<size_t>(kind)];
}

std::string toString(Runner runner)
{
    constexpr std::array kNames{"native", "plugin", "tensorflow", "none"};
    return kNames[static_cast<size_t>(runner)];
}

} // namespace tensorstep
