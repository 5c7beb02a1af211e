#pragma once

// The picture that a vision model looks at, and where its input lies on it.

#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

struct ImageSize {
    int64_t width = 1;
    int64_t height = 1;
};

/// In fractions of a picture's width and height.
struct Area {
    double left = 0;
    double top = 0;
    double right = 1;
    double bottom = 1;

    double width() const { return right - left; }
    double height() const { return bottom - top; }
};

struct Scene {
    ImageSize input;
    /// Within the user's picture when that was cropped, and around it when it was padded.
    Area inputArea = {};
    /// Otherwise the input only has a shape that a picture could have, as spectrograms and caches do.
    bool isSurelyPicture = true;
    /// The user's file, or else the input as the model sees it. Empty unless asked for.
    Picture picture = {};
    /// What the user should know about it; usually empty.
    std::string note = {};
    bool isNoise = false;
    /// "0..1" for an image file whose range neither the user nor the model has stated; else empty.
    std::string guessedRange = {};
};

enum class WithPicture : uint8_t { No, Yes };

/// Of the input that is most surely a picture; nothing when none can be one.
std::optional<Scene> sceneOf(const LoadedScenario& scenario, int64_t invocation, const PreparedInputs& inputs,
                             WithPicture withPicture);

} // namespace tensorstep
