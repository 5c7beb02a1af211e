#include "ui/panels/explain/explain_panel.h"

#include "ui/framework/panel/details_view.h"
#include "ui/framework/session/run_to_value.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/explain/derivation_text.h"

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
    if (pendingProducer(session(), *tensor)) {
        job_.cancel();
        showAbsence(tr("%1 is not computed yet.").arg(tensorNumber(*tensor)), *tensor);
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
