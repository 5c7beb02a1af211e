// NOLINTBEGIN(readability-identifier-naming): names in TFLite's style

#include <tensorstep/plugin.h>

namespace tflite {
int FirstMissingHelper();
int SecondMissingHelper();
} // namespace tflite

extern "C" TfLiteRegistration* Register_NEEDY()
{
    static TfLiteRegistration registration{.version = tflite::FirstMissingHelper() + tflite::SecondMissingHelper()};
    return &registration;
}

// NOLINTEND(readability-identifier-naming)
