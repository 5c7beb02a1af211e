#pragma once

// Which release of the runtime brought which version of an operator.

#include "core/model/model.h"

#include <optional>

namespace tensorstep {

/// TensorFlow 2.x, whose numbers the converter also writes into min_runtime_version.
struct Release {
    int number = 0;
    auto operator<=>(const Release&) const = default;
};

constexpr Release kNewestRelease{23};

/// From "2.14" or "2.14.1".
std::optional<Release> parseRelease(std::string_view text);
std::string toString(Release release);

/// Of a builtin in a version that the newest release has. Nothing is older than 2.0 here.
Release firstReleaseWith(const OperatorCode& code);

} // namespace tensorstep
