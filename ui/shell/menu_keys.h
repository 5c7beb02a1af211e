#pragma once

class QMenu;

namespace tensorstep::ui {

/// Panels add to a menu without knowing of each other, so two entries may claim one key. The later gets another
/// underlined letter, or does not print a shortcut that only works inside its own panel.
void separateKeys(QMenu& menu);

} // namespace tensorstep::ui
