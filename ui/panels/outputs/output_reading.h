#pragma once

#include "ui/framework/result_display/shown_result.h"
#include "ui/framework/session/value_source.h"

namespace tensorstep::ui {

/// The picture that some inputs come from. Kept between readings, because a photograph is slow to decode.
struct InputScene {
    InputsPtr inputs;
    std::optional<Scene> scene = {};
    QImage photo = {};
};

struct OutputReading {
    ShownResult shown;
    InputScene scene;
    /// Among the entry's outputs.
    int position = 0;
    /// Whether it is drawn on a picture that the user gave, or made from one.
    bool isOnPicture = false;
};

/// The result of one output; without a position, of the one that says most. Not for the UI thread.
OutputReading readOutput(const ValueSource& values, std::optional<int> position, const ResultOptions& options,
                         InputScene earlier, const CancelFlag& cancel);

} // namespace tensorstep::ui
