#pragma once

#include <QColor>
#include <QFont>

#include <array>

namespace tensorstep::ui {

enum class ThemeMode : uint8_t { System, Light, Dark };

/// The colours that widgets paint with. A widget that caches them listens for QEvent::PaletteChange.
struct Theme {
    bool dark = false;
    QColor window;
    /// Behind lists, tables and text.
    QColor surface;
    /// Behind the graph.
    QColor canvas;
    QColor border;
    QColor text;
    QColor mutedText;
    QColor accent;
    /// Behind selected text.
    QColor selection;
    QColor done;
    QColor next;
    QColor warning;
    /// Failures, breakpoints and null registrations.
    QColor error;
    QColor flex;
    /// Edited and supplied values.
    QColor edited;
    /// For charts and categories.
    std::array<QColor, 8> series;

    static const Theme& light();
    static const Theme& night();
};

/// The theme in force; light until `applyTheme` is called.
const Theme& theme();
/// Sets the application's style and palette.
void applyTheme(ThemeMode mode);

/// For numbers and bytes.
QFont monospaceFont();
/// `amount` of the way from `from` to `to`.
QColor mix(const QColor& from, const QColor& to, double amount);

} // namespace tensorstep::ui
