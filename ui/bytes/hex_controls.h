#pragma once

#include <QString>

class QAction;
class QToolBar;

namespace tensorstep::ui {

class HexView;
class Session;

/// What every hex view has at the end of its controls.
struct HexControls {
    /// Adds go to offset, the decimal switch and copy. Their names start with `id`.
    HexControls(Session& session, HexView& view, QToolBar& bar, const QString& id);

    QAction* decimal;
    QAction* copy;
};

} // namespace tensorstep::ui
