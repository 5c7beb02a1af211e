#include "ui/panels/watch/watch_panel.h"

#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/tensor_display/tensor_cards.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QMenu>
#include <QVBoxLayout>

namespace tensorstep::ui {

WatchPanel::WatchPanel(Session& session) : Panel(session, "watch", tr("Watch")), cards_(new TensorCards(session, false))
{
    nameControl(cards_, "watchList", tr("Watched tensors"));
    removal_ =
        makeAction(this,
                   {"removeWatch", tr("Remove Watch"), tr("Remove the tensor that is selected in the Watch panel"),
                    icon("close"), QKeySequence::Delete},
                   [this] {
                       const std::vector<TensorId>& watches = this->session().watches();
                       if (const int row = cards_->currentRow(); row >= 0 && row < std::ssize(watches)) {
                           this->session().toggleWatch(watches[row]);
                       }
                   });
    removal_->setShortcutContext(Qt::WidgetShortcut);
    cards_->addAction(removal_);
    cards_->setContextMenuPolicy(Qt::ActionsContextMenu);
    body().addWidget(cards_);

    refreshOn(session, &Session::snapshotChanged);
    refreshOn(session, &Session::watchesChanged);
}

void WatchPanel::addActions(const Menus& menus)
{
    menus.debug->addAction(removal_);
}

void WatchPanel::forgetModel()
{
    cards_->forget();
}

void WatchPanel::refresh()
{
    std::vector<TensorCards::Card> cards;
    for (const TensorId id : session().watches()) {
        cards.push_back({id, portTitle(*session().model(), id)});
    }
    if (cards.empty()) {
        showHint(tr("Select a tensor and press Shift+F9 to keep it in view while you step."));
    }
    cards_->showCards(std::move(cards));
}

} // namespace tensorstep::ui
