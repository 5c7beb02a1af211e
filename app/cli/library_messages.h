#pragma once

namespace tensorstep::app {

/// Keeps the remarks of Qt, and of the image and chart libraries that speak through it, from the terminal. The last few
/// are printed with a fatal error, which they may explain. With QT_LOGGING_RULES set, all are printed.
void silenceLibraries();

} // namespace tensorstep::app
