#include "ui/panels/registrations/plugin_menu.h"

#include "ui/framework/session/session.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"

#include <QActionGroup>
#include <QInputDialog>
#include <QMenu>

namespace tensorstep::ui {
namespace {

QString askForLibrary(QWidget* parent)
{
    return askOpenPath(parent, QObject::tr("Load a Plugin"),
                       QObject::tr("Shared libraries (*.so *.so.*);;All files (*)"));
}

void load(Session& session, const PluginChoice& choice)
{
    EngineOptions options = session.engine();
    std::erase(options.plugins, choice);
    // The newest choice wins over earlier libraries.
    options.plugins.insert(options.plugins.begin(), choice);
    session.setEngine(options, true);
}

void askForPluginFunction(QWidget* parent, Session& session)
{
    const QString path = askForLibrary(parent);
    if (path.isEmpty()) {
        return;
    }
    const QString pair =
        QInputDialog::getText(parent, QObject::tr("Choose a Plugin's Function"),
                              QObject::tr("The operator and the function that registers it, as OP=SYMBOL:"));
    if (!pair.isEmpty()) {
        session.attempt([&] { load(session, PluginChoice::parse((path + ':' + pair.trimmed()).toStdString())); });
    }
}

void fillUnloadMenu(QMenu& menu, Session& session)
{
    // One of them may be the action that is being triggered.
    for (QAction* action : menu.actions()) {
        menu.removeAction(action);
        action->deleteLater();
    }
    for (const PluginChoice& plugin : session.engine().plugins) {
        menu.addAction(toMenuText(toText(toString(plugin))), &menu, [&session, plugin] {
            EngineOptions options = session.engine();
            std::erase(options.plugins, plugin);
            session.setEngine(options);
        });
    }
    menu.menuAction()->setEnabled(!menu.isEmpty());
}

void addFlexModes(Session& session, QMenu& menu)
{
    const std::vector<std::pair<FlexMode, ActionSpec>> modes{
        {FlexMode::Auto, {"flexAuto", QObject::tr("&Automatic"), QObject::tr("Native kernels, then TensorFlow")}},
        {FlexMode::Native, {"flexNative", QObject::tr("&Native Kernels"), QObject::tr("Never load TensorFlow")}},
        {FlexMode::TensorFlow,
         {"flexTensorFlow", QObject::tr("&TensorFlow"), QObject::tr("Run every Flex node in libtensorflow")}},
        {FlexMode::None,
         {"flexNone", QObject::tr("&Off"), QObject::tr("Behave as a runtime without the Flex delegate")}}};
    auto* group = new QActionGroup(&menu);
    for (const auto& entry : modes) {
        const FlexMode mode = entry.first;
        QAction* action = makeAction(group, entry.second, [&session, mode] {
            EngineOptions options = session.engine();
            options.flex = mode;
            session.setEngine(options);
        });
        action->setCheckable(true);
        menu.addAction(group->addAction(action));
        const auto showState = [&session, action, mode] { action->setChecked(session.engine().flex == mode); };
        QObject::connect(&session, &Session::engineChanged, action, showState);
        // After a change that failed, the earlier mode is still in force.
        QObject::connect(&menu, &QMenu::aboutToShow, action, showState);
        showState();
    }
}

} // namespace

void askForPlugin(QWidget* parent, Session& session)
{
    if (const QString path = askForLibrary(parent); !path.isEmpty()) {
        load(session, {toPath(path)});
    }
}

void addPluginActions(QWidget* parent, Session& session, QMenu& menu)
{
    menu.addAction(makeAction(&menu,
                              {"loadPlugin", QObject::tr("&Load Plugin…"),
                               QObject::tr("Load a library of custom operators; its code runs with your rights")},
                              [parent, &session] { askForPlugin(parent, session); }));
    menu.addAction(makeAction(&menu,
                              {"loadPluginFunction", QObject::tr("Load Plugin &Function…"),
                               QObject::tr("Use a function that is not named after its operator")},
                              [parent, &session] { askForPluginFunction(parent, session); }));
    QAction* reload = makeAction(&menu,
                                 {"reloadPlugins", QObject::tr("&Reload Plugins"),
                                  QObject::tr("Take up rebuilt libraries, and run back to this step")},
                                 [&session] { session.setEngine(session.engine(), true); });
    menu.addAction(reload);
    QMenu* unload = menu.addMenu(QObject::tr("&Unload Plugin"));
    unload->setObjectName("unloadPluginMenu");
    const auto showPlugins = [&session, reload, unload] {
        reload->setEnabled(!session.engine().plugins.empty());
        fillUnloadMenu(*unload, session);
    };
    QObject::connect(&session, &Session::engineChanged, unload, showPlugins);
    showPlugins();
    menu.addSeparator();
    addFlexModes(session, *menu.addMenu(QObject::tr("Fle&x Operators")));
}

} // namespace tensorstep::ui
