#include "ui/framework/widgets/controls.h"

#include <QAction>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QRegularExpression>
#include <QSettings>
#include <QToolBar>
#include <QTreeView>

namespace tensorstep::ui {
namespace {

constexpr auto kFolderKey = "files/lastFolder";

QString chosenPath(QFileDialog& dialog)
{
    if (dialog.exec() != QDialog::Accepted || dialog.selectedFiles().isEmpty()) {
        return {};
    }
    QString path = dialog.selectedFiles().constFirst();
    QSettings().setValue(kFolderKey, QFileInfo(path).absolutePath());
    return path;
}

} // namespace

QAction* makeAction(QObject* parent, const ActionSpec& spec, const std::function<void()>& triggered)
{
    auto* action = new QAction(spec.icon, spec.text, parent);
    action->setObjectName(spec.id);
    action->setShortcut(spec.shortcut);
    const QString keys = spec.shortcut.toString(QKeySequence::NativeText);
    action->setToolTip(keys.isEmpty() ? spec.tip : spec.tip + " (" + keys + ")");
    if (triggered) {
        QObject::connect(action, &QAction::triggered, parent, triggered);
    }
    return action;
}

QList<QMenu*> menusUnder(const QWidget& parent)
{
    QList<QMenu*> menus;
    for (const QAction* action : parent.actions()) {
        if (QMenu* menu = QMenu::menuInAction(action)) {
            menus << menu << menusUnder(*menu);
        }
    }
    return menus;
}

QToolBar* makeControlBar(QWidget* parent)
{
    auto* bar = new QToolBar(parent);
    bar->setIconSize({16, 16});
    return bar;
}

QLabel* makePlainLabel(const QString& text, QWidget* parent)
{
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    return label;
}

void nameControl(QWidget* control, const QString& id, const QString& name, const QString& tip)
{
    control->setObjectName(id);
    control->setAccessibleName(name);
    control->setToolTip(tip);
}

void styleAsTable(QTreeView* view)
{
    view->setFrameShape(QFrame::NoFrame);
    view->setRootIsDecorated(false);
    view->setUniformRowHeights(true);
    view->setAllColumnsShowFocus(true);
    view->setEditTriggers(QAbstractItemView::NoEditTriggers);
    view->header()->setResizeContentsPrecision(100);
}

QString askSavePath(QWidget* parent, const QString& title, const QString& suggestedName, const QString& filter)
{
    QFileDialog dialog(parent, title, QSettings().value(kFolderKey).toString(), filter);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    const auto useSuffixOf = [&dialog](const QString& chosen) {
        dialog.setDefaultSuffix(QRegularExpression(R"(\*\.([\w.]+))").match(chosen).captured(1));
    };
    useSuffixOf(filter);
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useSuffixOf);
    dialog.selectFile(suggestedName);
    return chosenPath(dialog);
}

QString askOpenPath(QWidget* parent, const QString& title, const QString& filter)
{
    QFileDialog dialog(parent, title, QSettings().value(kFolderKey).toString(), filter);
    dialog.setFileMode(QFileDialog::ExistingFile);
    return chosenPath(dialog);
}

} // namespace tensorstep::ui
