#pragma once

// Small factories that give every panel the same look, and every control a tooltip and an accessible name.

#include <QIcon>
#include <QKeySequence>

#include <functional>

class QAction;
class QLabel;
class QMenu;
class QToolBar;
class QTreeView;
class QWidget;

namespace tensorstep::ui {

struct ActionSpec {
    /// The object name, by which tests find it.
    QString id;
    QString text;
    QString tip;
    QIcon icon;
    QKeySequence shortcut;
};

QAction* makeAction(QObject* parent, const ActionSpec& spec, const std::function<void()>& triggered);
/// The menus that a menu bar or a menu leads to, at any depth.
QList<QMenu*> menusUnder(const QWidget& parent);
/// A slim row of controls for the top of a panel. What does not fit goes into its overflow menu.
QToolBar* makeControlBar(QWidget* parent);
/// A label that never reads its text as HTML.
QLabel* makePlainLabel(const QString& text = {}, QWidget* parent = nullptr);
/// Sets the object name, the accessible name and the tooltip.
void nameControl(QWidget* control, const QString& id, const QString& name, const QString& tip = {});
/// A frameless list of uniform rows without branches.
void styleAsTable(QTreeView* view);

/// Asks where to save, adding the filter's suffix to a name without one. Empty when cancelled.
QString askSavePath(QWidget* parent, const QString& title, const QString& suggestedName, const QString& filter);
QString askOpenPath(QWidget* parent, const QString& title, const QString& filter);

} // namespace tensorstep::ui
