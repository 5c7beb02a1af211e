#include "ui/shell/dock_cues.h"

#include "ui/framework/session/session.h"
#include "ui/panels/outputs/outputs_panel.h"
#include "ui/shell/docks.h"

namespace tensorstep::ui {
namespace {

bool selectsValue(const Session& session)
{
    const Snapshot& snapshot = *session.snapshot();
    const Place& place = session.selection().place();
    // A finished run selects its last node, which Outputs shows better.
    if (!place.tensor || (snapshot.finished() && place.node && place.node == snapshot.lastDoneNode())) {
        return false;
    }
    return snapshot.model->at(*place.tensor).isConstant() || snapshot.execution.slot(*place.tensor).isWritten();
}

/// Giving one input of several is easily taken for giving them all.
bool leavesInputsRandom(const Session& session)
{
    const InputSources sources = session.inputSources(session.entry());
    const auto given =
        std::ranges::count_if(sources, [](const auto& each) { return each.second.kind != InputSource::Kind::Random; });
    return given > 0 && session.scenario().hasRandomInput();
}

void lendToResults(Session& session, Docks& docks, const OutputsPanel& outputs)
{
    // A result is ready some time after its run, and must not cover what was asked for in between.
    const auto otherIsWanted = std::make_shared<bool>(false);
    QObject::connect(&session, &Session::panelRequested, &docks,
                     [&outputs, otherIsWanted](const QString& id) { *otherIsWanted = id != outputs.objectName(); });
    QObject::connect(&session, &Session::busyChanged, &docks,
                     [&session, otherIsWanted] { *otherIsWanted = *otherIsWanted && !session.isBusy(); });
    QObject::connect(&outputs, &OutputsPanel::drewOnPicture, &docks, [&, otherIsWanted] {
        if (session.snapshot()->finished() && !*otherIsWanted && !selectsValue(session)) {
            docks.lend(outputs.objectName());
        }
    });
}

} // namespace

void followCues(Session& session, Docks& docks, const OutputsPanel& outputs)
{
    lendToResults(session, docks, outputs);
    const auto offer = [&session, &docks] {
        if (!session.model() || session.isBusy()) {
            return;
        }
        if (session.snapshot()->finished()) {
            docks.offer("outputs");
        } else {
            docks.takeBack();
            if (session.snapshot()->execution.step > 0) {
                docks.offer("node");
            }
        }
        if (selectsValue(session)) {
            docks.offer("image");
        }
        if (leavesInputsRandom(session)) {
            docks.offer("inputs");
        }
    };
    // Queued, so that a panel which the same action asks for comes first.
    QObject::connect(&session, &Session::busyChanged, &docks, offer, Qt::QueuedConnection);
    QObject::connect(&session.selection(), &Selection::changed, &docks, offer, Qt::QueuedConnection);
}

} // namespace tensorstep::ui
