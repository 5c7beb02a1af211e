#include "ui/panels/inspector/inspector_panel.h"

#include "ui/framework/panel/details_view.h"
#include "ui/framework/session/run_to_value.h"
#include "ui/framework/widgets/controls.h"
#include "ui/panels/inspector/inspector_pages.h"

#include <QVBoxLayout>

namespace tensorstep::ui {

InspectorPanel::InspectorPanel(Session& session)
    : Panel(session, "inspector", tr("Inspector")), details_(new DetailsView(session.selection()))
{
    nameControl(details_, "inspectorText", tr("Details of the selection"));
    body().addWidget(details_);
    connect(details_, &DetailsView::commandActivated, &session, [&session](const QString& command) {
        if (command != kRunThere) {
            session.showPanel(command);
        } else if (const std::optional<TensorId> tensor = session.selection().tensor()) {
            runUntilComputed(session, *tensor);
        }
    });
    refreshOn(session.selection(), &Selection::changed);
    refreshOn(session, &Session::snapshotChanged);
    refreshOn(session, &Session::engineChanged);
    refreshOn(session, &Session::findingsChanged);
}

void InspectorPanel::refresh()
{
    Place place = session().selection().place();
    place.element = std::nullopt;
    const bool same = place == std::exchange(shown_, place);
    if (place.node) {
        details_->showHtml(nodePage(session(), *place.node), same);
    } else if (place.group) {
        details_->showHtml(groupPage_.textFor(session(), place), same);
    } else if (place.tensor) {
        details_->showHtml(tensorPage(session(), *place.tensor), same);
    } else {
        details_->showHtml(overviewPage(session(), place.subgraph), same);
    }
}

} // namespace tensorstep::ui
