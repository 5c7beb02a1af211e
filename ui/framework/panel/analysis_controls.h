#pragma once

// What the panels of analyses share: a remark on their figures, and exports.

#include "core/base/cancel.h"
#include "core/base/path.h"

#include <QList>
#include <QString>

#include <functional>

class QAction;
class QLabel;
class QToolBar;
class QWidget;

namespace tensorstep::ui {

class Session;

/// Muted plain text that takes whatever width is left, and never makes its panel wider.
QLabel* makeRemark(const QString& text = {});
/// One button whose menu holds the actions.
void addExportButton(QToolBar& bar, const QList<QAction*>& exports);

struct SaveRequest {
    QString title;
    /// Follows the model's base name in the suggested name: "_memory.csv".
    QString ending;
    QString filter;
};

/// Asks for a path, calls `write` on a background thread, and reports the outcome in the banner. Needs an open model.
void saveInBackground(Session& session, QWidget* owner, const SaveRequest& request,
                      std::function<void(const Path& path, const CancelFlag&)> write);

} // namespace tensorstep::ui
