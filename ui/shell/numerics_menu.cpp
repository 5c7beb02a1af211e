#include "ui/shell/numerics_menu.h"

#include "ui/framework/panel/panel.h"
#include "ui/framework/session/session.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/numerics_text.h"
#include "ui/framework/widgets/text.h"

#include <QActionGroup>
#include <QMenu>
#include <QToolBar>
#include <QToolButton>

namespace tensorstep::ui {

void addNumericsMenu(Session& session, const Menus& menus)
{
    QMenu* menu = menus.engine->addMenu(QMenu::tr("&Numerics"));
    auto* button = new QToolButton;
    nameControl(button, "numerics", QMenu::tr("Numerics"), QMenu::tr("Whose arithmetic runs"));
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    menus.toolBar->addSeparator();
    menus.toolBar->addWidget(button);

    auto* group = new QActionGroup(menu);
    for (const Numerics numerics : kAllNumerics) {
        const ActionSpec spec{"numerics_" + toText(toString(numerics)), numericsTitle(numerics),
                              QMenu::tr("Run with %1").arg(toMessage(descriptionOf(numerics)))};
        QAction* action = makeAction(group, spec, [&session, numerics] {
            EngineOptions options = session.engine();
            options.numerics = numerics;
            session.setEngine(options);
        });
        action->setCheckable(true);
        menu->addAction(group->addAction(action));
    }
    const auto showChoice = [&session, group, button] {
        QAction* chosen = group->actions().at(static_cast<int>(session.engine().numerics));
        chosen->setChecked(true);
        button->setText(QMenu::tr("Numerics: %1").arg(chosen->text()));
    };
    for (const auto signal : {&Session::engineChanged, &Session::modelChanged}) {
        QObject::connect(&session, signal, button, showChoice);
    }
    showChoice();
}

} // namespace tensorstep::ui
