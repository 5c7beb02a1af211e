#pragma once

#include <QString>

class QAction;
class QToolBar;

namespace tensorstep::ui {

class HexView;
class Session;

/// What every hex view has at the end of its controls.
struct HexControls {
    /// Adds go to offset, the decimal switch and copy. Their names start with `id`, and menus call the bytes `subject`.
    HexControls(Session& session, HexView& view, QToolBar& bar, const QString& id, const QString& subject);

    QAction* decimal;
    QAction* copy;
};

} // namespace tensorstep::ui
