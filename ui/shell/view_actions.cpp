#include "ui/shell/view_actions.h"

#include "core/base/text.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/shell/docks.h"
#include "ui/shell/main_window.h"
#include "ui/shell/panel_navigation.h"

#include <QActionGroup>
#include <QApplication>
#include <QInputDialog>
#include <QMenu>
#include <QMenuBar>
#include <QMessageBox>
#include <QRegularExpression>
#include <QSettings>
#include <QTextBrowser>
#include <QToolBar>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

constexpr auto kThemeKey = "window/theme";
constexpr std::array kThemeNames{"system", "light", "dark"};

/// Takes "12" or "#12" for a node, "t7" or a name for a tensor, and "2:" in front for another subgraph.
void goToTyped(Session& session, const QString& typed)
{
    const Model& model = *session.model();
    const QRegularExpressionMatch parts = QRegularExpression(R"(^(?:(\d{1,9}):)?([#t]?)(\d{1,9})$)").match(typed);
    const int subgraph = parts.captured(1).isEmpty() ? session.selection().subgraph() : parts.captured(1).toInt();
    require(subgraph < std::ssize(model.subgraphs), "There is no subgraph {}: the model has {}.", subgraph,
            model.subgraphs.size());
    if (!parts.hasMatch() || parts.captured(2) == "t") {
        const QString reference = parts.hasMatch() ? "t" + parts.captured(3) : typed;
        session.selection().selectTensor({subgraph, findTensor(model, subgraph, reference.toStdString())});
        return;
    }
    const NodeId node{subgraph, parts.captured(3).toInt()};
    require(model.contains(node), "There is no node {}: subgraph {} has {}.", node.node, subgraph,
            countOf(std::ssize(model.subgraphs[subgraph].operators), "node"));
    session.selection().selectNode(node);
}

void askAndGoTo(MainWindow& window)
{
    auto* dialog = new QInputDialog(&window);
    dialog->setObjectName("goToDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Go To"));
    dialog->setLabelText(QObject::tr("A node (12), a tensor (t7, or its name), or either in another subgraph (2:12):"));
    QObject::connect(dialog, &QInputDialog::textValueSelected, &window,
                     [&session = window.session()](const QString& typed) {
                         if (session.model()) {
                             session.attempt([&] { goToTyped(session, typed.trimmed()); });
                         }
                     });
    dialog->open();
}

void addNavigation(MainWindow& window, const Menus& menus)
{
    Selection& selection = window.session().selection();
    QAction* back = makeAction(&window,
                               {"selectionBack", QObject::tr("Previous &Selection"),
                                QObject::tr("Go to the previous selection"), icon("left"), QObject::tr("Alt+Left")},
                               [&] { selection.goBack(); });
    QAction* forward = makeAction(&window,
                                  {"selectionForward", QObject::tr("Ne&xt Selection"),
                                   QObject::tr("Go to the next selection"), icon("right"), QObject::tr("Alt+Right")},
                                  [&] { selection.goForward(); });
    QAction* go = makeAction(
        &window,
        {"goTo", QObject::tr("&Go To…"), QObject::tr("Select a node or a tensor by number"), {}, QObject::tr("Ctrl+G")},
        [&] { askAndGoTo(window); });
    menus.view->addActions({back, forward, go});
    menus.view->addSeparator();
    menus.toolBar->addSeparator();
    for (QAction* action : {back, forward}) {
        action->setPriority(QAction::LowPriority);
        menus.toolBar->addAction(action);
    }
    const auto enable = [=, &window, &selection] {
        back->setEnabled(selection.canGoBack());
        forward->setEnabled(selection.canGoForward());
        go->setEnabled(window.session().model() != nullptr);
    };
    enable();
    QObject::connect(&selection, &Selection::changed, &window, enable);
    QObject::connect(&window.session(), &Session::modelChanged, &window, enable);
}

void addThemes(QMenu& menu)
{
    const std::array titles{QObject::tr("As the &Desktop"), QObject::tr("&Light"), QObject::tr("D&ark")};
    auto* group = new QActionGroup(&menu);
    for (size_t i = 0; i < titles.size(); ++i) {
        const auto mode = static_cast<ThemeMode>(i);
        QAction* action =
            makeAction(group, {QString("theme_") + kThemeNames[i], titles[i], QObject::tr("Use these colours")}, [=] {
                QSettings().setValue(kThemeKey, kThemeNames[i]);
                applyTheme(mode);
            });
        action->setCheckable(true);
        action->setChecked(mode == rememberedThemeMode());
        menu.addAction(group->addAction(action));
    }
}

/// Read from the menus, so that it cannot go out of date.
void showShortcuts(MainWindow& window)
{
    QString rows;
    for (const QMenu* menu : menusUnder(*window.menuBar())) {
        for (const QAction* action : menu->actions()) {
            if (!action->shortcut().isEmpty()) {
                rows += html::row(action->shortcut().toString(QKeySequence::NativeText),
                                  html::escape(action->text().remove('&')));
            }
        }
    }
    auto* dialog = new QDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Keyboard Shortcuts"));
    auto* list = new QTextBrowser;
    nameControl(list, "shortcutList", dialog->windowTitle());
    list->setHtml(html::table(rows));
    (new QVBoxLayout(dialog))->addWidget(list);
    dialog->resize(window.fontMetrics().averageCharWidth() * 64, window.height() * 4 / 5);
    dialog->show();
}

void showAbout(MainWindow& window)
{
    QMessageBox::about(
        &window, QObject::tr("About TensorStep"),
        QObject::tr("<h3>TensorStep %1</h3><p>A visualizer and step debugger for TensorFlow Lite (LiteRT) "
                    "models.</p><p>Free software under the GNU General Public License, version 3 or later. Built "
                    "with Qt and QCustomPlot.</p>")
            .arg(QApplication::applicationVersion()));
}

} // namespace

void addViewActions(MainWindow& window, const Menus& menus, Docks& docks)
{
    addNavigation(window, menus);
    addPanelNavigation(window, *menus.view);
    QMenu* panels = menus.view->addMenu(QObject::tr("&Panels"));
    addPlaceToggles(window, *panels);
    panels->addSeparator();
    docks.addToggles(*panels->addMenu(QObject::tr("&Single Panels")));
    menus.view->addAction(makeAction(
        &window, {"resetLayout", QObject::tr("&Reset Layout"), QObject::tr("Put every panel back in its place")},
        [&] { docks.resetLayout(); }));
    addThemes(*menus.view->addMenu(QObject::tr("&Theme")));
    menus.view->addSeparator();
    menus.help->addAction(makeAction(
        &window, {"shortcuts", QObject::tr("&Keyboard Shortcuts"), QObject::tr("List the keys"), {}, Qt::Key_F1},
        [&] { showShortcuts(window); }));
    menus.help->addAction(makeAction(&window,
                                     {"about", QObject::tr("&About TensorStep"), QObject::tr("Version and licence")},
                                     [&] { showAbout(window); }));
}

ThemeMode rememberedThemeMode()
{
    const QString name = QSettings().value(kThemeKey).toString();
    const auto found = std::ranges::find_if(kThemeNames, [&](const char* each) { return name == each; });
    return found != kThemeNames.end() ? static_cast<ThemeMode>(found - kThemeNames.begin()) : ThemeMode::System;
}

} // namespace tensorstep::ui
