#pragma once

#include "core/io/picture.h"

namespace tensorstep::ui {

/// Reads every image format that Qt has a plugin for. Needs no display, and may run on any thread.
ImageDecoder imageDecoder();

} // namespace tensorstep::ui
