#include "ui/debugging/watch_panel.h"

#include "ui/debugging/tensor_cards.h"
#include "ui/theme/icons.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

#include <QMenu>
#include <QVBoxLayout>

namespace tensorstep::ui {

WatchPanel::WatchPanel(Session& session)
    : Panel(session, "watch", tr("Watch")),
      cards_(new TensorCards(session, false)),
      toggle_(makeAction(this,
                         {"toggleWatch", tr("Toggle Watch"), tr("Keep the selected tensor in view, or no longer"),
                          icon("watch"), tr("Shift+F9")},
                         [this] { toggle(*this->session().selection().tensor()); }))
{
    nameControl(cards_, "watchList", tr("Watched tensors"));
    removal_ =
        makeAction(this,
                   {"removeWatch", tr("Remove Watch"), tr("Remove the tensor that is selected in the Watch panel"),
                    icon("close"), QKeySequence::Delete},
                   [this] {
                       const std::vector<TensorId>& watches = this->session().watches();
                       if (const int row = cards_->currentRow(); row >= 0 && row < std::ssize(watches)) {
                           toggle(watches[row]);
                       }
                   });
    removal_->setShortcutContext(Qt::WidgetShortcut);
    cards_->addAction(removal_);
    cards_->setContextMenuPolicy(Qt::ActionsContextMenu);
    body().addWidget(cards_);

    const auto enable = [this, &session] { toggle_->setEnabled(session.selection().tensor().has_value()); };
    enable();
    connect(&session.selection(), &Selection::changed, this, enable);
    connect(&session, &Session::modelChanged, this, enable);
    refreshOn(session, &Session::snapshotChanged);
    refreshOn(session, &Session::watchesChanged);
}

void WatchPanel::addActions(const Menus& menus)
{
    menus.debug->addActions({toggle_, removal_});
}

void WatchPanel::forgetModel()
{
    cards_->forget();
}

void WatchPanel::toggle(TensorId id)
{
    std::vector<TensorId> watches = session().watches();
    if (std::erase(watches, id) == 0) {
        watches.push_back(id);
        session().showPanel(objectName());
    }
    session().setWatches(std::move(watches));
}

void WatchPanel::refresh()
{
    std::vector<TensorCards::Card> cards;
    for (const TensorId id : session().watches()) {
        cards.push_back({id, tensorNumber(id) + " " + toText(session().model()->at(id).name)});
    }
    if (cards.empty()) {
        showHint(tr("Select a tensor and press Shift+F9 to keep it in view while you step."));
    }
    cards_->showCards(std::move(cards));
}

} // namespace tensorstep::ui
