#pragma once

#include <QApplication>

#include <memory>

namespace tensorstep::app {

enum class Display : uint8_t { Required, IfAny, Never };

/// Starts Qt. Without a display it draws into memory, or fails with a clear message if one is required.
std::unique_ptr<QApplication> startApplication(Display display);

} // namespace tensorstep::app
