#include "ui/explain/explain_panel.h"

#include "ui/explain/derivation_text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/details_view.h"

#include <QMenu>
#include <QToolBar>
#include <QVBoxLayout>

namespace tensorstep::ui {

ExplainPanel::ExplainPanel(Session& session)
    : Panel(session, "explain", tr("Explain")), view_(new DetailsView(session.selection()))
{
    nameControl(view_, "explanation", tr("Explanation of the selected value"));
    body().addWidget(view_);
    refreshOn(session.selection(), &Selection::changed);
    refreshOn(session, &Session::snapshotChanged);
    connect(&job_, &Job::failed, this, &ExplainPanel::showHint);
    connect(view_, &DetailsView::commandActivated, this, [this] {
        request_.mostTerms = std::min(request_.mostTerms * 4, kMostShownTerms);
        invalidate();
    });
}

void ExplainPanel::addActions(const Menus& menus)
{
    const ActionSpec spec{"explainValue", tr("E&xplain This Value"),
                          tr("Show the operands and the arithmetic that made the selected element"), QIcon(),
                          QKeySequence(Qt::Key_F4)};
    QAction* explain = makeAction(this, spec, [this] { session().showPanel(objectName()); });
    menus.analyze->addAction(explain);
    menus.toolBar->window()->findChild<QWidget*>("valueGrid")->addAction(explain);
}

void ExplainPanel::forgetModel()
{
    job_.cancel();
    view_->showHtml({});
}

void ExplainPanel::refresh()
{
    const std::optional<TensorId> tensor = session().selection().tensor();
    if (!tensor || session().snapshot()->stop.reason == StopReason::Running) {
        job_.cancel();
        showHint(tensor ? tr("Pause the run to explain a value.")
                        : tr("Select a node, then an element in Values or Image, to see how it was computed."));
        return;
    }
    const int64_t element = session().selection().element().value_or(0);
    const bool sameElement = request_.tensor == *tensor && request_.element == element;
    if (!sameElement) {
        request_ = {*tensor, element};
    }
    job_.start(
        [values = session().values(), request = request_](const CancelFlag& cancel) {
            const Snapshot& snapshot = values.snapshot();
            return explainValue(
                *snapshot.model, snapshot.execution, [&](TensorId id) { return values.value(id, cancel); }, request,
                cancel);
        },
        [this, sameElement](const Derivation& derivation) {
            view_->showHtml(derivationHtml(*session().model(), derivation), sameElement);
        });
}

} // namespace tensorstep::ui
