#include "ui/panels/changes/saving.h"

#include "core/base/text.h"
#include "core/debug/cut_out.h"
#include "core/model/node_list.h"
#include "core/rewrite/writer.h"
#include "core/scenario/changes.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/changes/form_dialog.h"

#include <QCheckBox>
#include <QDir>
#include <QFileInfo>
#include <QLineEdit>
#include <QTimer>

namespace tensorstep::ui {
namespace {

QString stemOf(const Model& model)
{
    return QFileInfo(model.path).completeBaseName();
}

QString withNotes(QString message, const std::vector<std::string>& notes)
{
    for (const std::string& note : notes) {
        message += " " + toSentence(note);
    }
    return message;
}

/// Each file has a job of its own, so that saving again does not silence the one before.
template <class Write>
void writeInBackground(Session& session, QObject* owner, Write write)
{
    auto* job = new Job(owner);
    QObject::connect(job, &Job::failed, &session, &Session::reportError);
    QObject::connect(job, &Job::failed, job, &QObject::deleteLater);
    job->start(std::move(write), [&session, job](const QString& message) {
        session.reportNotice(message);
        job->deleteLater();
    });
}

QString saveWithChanges(const LoadedScenario& scenario, const QString& path)
{
    const ScenarioDraft changed = draftOf(scenario);
    std::vector<std::string> notes;
    if (changed.changes.empty()) {
        saveModel(*scenario.model(), toPath(path));
    } else {
        notes = saveDraft(changed.draft, toPath(path));
    }
    const QString contents =
        changed.changes.empty()
            ? QObject::tr("%1, unchanged").arg(path)
            : QObject::tr("%1 with %2").arg(path, toText(countOf(std::ssize(changed.changes), "change")));
    return withNotes(changed.leftOut.empty()
                         ? QObject::tr("Saved %1.").arg(contents)
                         : QObject::tr("Wrote %1, without %2.").arg(contents, toMessage(changed.leftOut)),
                     notes);
}

void askWhereToCut(Session& session, QWidget* parent, const LoadedScenario& scenario, CutRequest request,
                   bool withValues)
{
    const QString path = askSavePath(parent, QObject::tr("Cut Out Nodes"),
                                     (request.stripsNames ? QString() : stemOf(*scenario.model()) + "_") + "cut.tflite",
                                     QObject::tr("Models (*.tflite)"));
    if (path.isEmpty()) {
        return;
    }
    const QString stem = QFileInfo(path).dir().filePath(QFileInfo(path).completeBaseName());
    request.modelPath = toPath(path);
    QString message = QObject::tr("Saved %1 with %2").arg(path, toText(countOf(std::ssize(request.nodes), "node")));
    if (withValues) {
        request.valuesPath = toPath(stem + "_values.npz");
        request.scriptPath = toPath(stem + "_check.py");
        message += QObject::tr(", and beside it %1_values.npz and %1_check.py").arg(QFileInfo(path).completeBaseName());
    }
    writeInBackground(session, parent, [scenario, request, message](const CancelFlag& cancel) {
        return withNotes(message + ".", saveCut(scenario, request, cancel).notes);
    });
}

void askWhatToCut(Session& session, QWidget* parent)
{
    const auto makeChoice = [](const QString& id, const QString& text, bool isOn) {
        auto* choice = new QCheckBox(text);
        nameControl(choice, id, text);
        choice->setChecked(isOn);
        return choice;
    };
    QLineEdit* nodes = makeNodesField(session);
    QCheckBox* values =
        makeChoice("cutValues", QObject::tr("With this run's values, and a script that checks them"), true);
    QCheckBox* names = makeChoice("cutNames", QObject::tr("Strip names"), false);
    QCheckBox* weights = makeChoice("cutWeights", QObject::tr("Replace weights by random ones"), false);
    showForm(
        session, parent, QObject::tr("Cut Out Nodes"),
        QObject::tr("They become a model of their own, as for a bug report."), {nodes, values, names, weights},
        [=, &session, subgraph = session.selection().subgraph()] {
            const CutRequest request{.subgraph = subgraph,
                                     .nodes = parseNodeList(*session.model(), subgraph, nodes->text().toStdString()),
                                     .moment = session.snapshot()->moment(),
                                     .stripsNames = names->isChecked(),
                                     .randomizesWeights = weights->isChecked()};
            // Once the form has closed.
            QTimer::singleShot(
                0, parent, [&session, parent, request, scenario = session.loaded(), withValues = values->isChecked()] {
                    askWhereToCut(session, parent, scenario, request, withValues);
                });
        });
}

} // namespace

QAction* makeSaveModelAction(Session& session, QWidget* parent)
{
    return makeAction(
        parent,
        {"saveModelAs", QObject::tr("Save &Model As…"),
         QObject::tr("Write the model with its changes and edited weights, as .tflite or as a C array")},
        [&session, parent] {
            const QString path = askSavePath(
                parent, QObject::tr("Save Model"),
                stemOf(*session.model()) + (session.model()->path.extension() == ".tflite" ? "_copy" : "") + ".tflite",
                QObject::tr("Models (*.tflite);;C arrays (*.cc *.cpp *.c *.h)"));
            if (path.isEmpty() || !session.model()) {
                return;
            }
            session.afterPendingEdits([&session, parent, path](const LoadedScenario& scenario) {
                writeInBackground(session, parent,
                                  [scenario, path](const CancelFlag&) { return saveWithChanges(scenario, path); });
            });
        });
}

QAction* makeCutAction(Session& session, QWidget* parent)
{
    return makeAction(parent,
                      {"cutNodes", QObject::tr("C&ut Out Nodes…"),
                       QObject::tr("Write some nodes as a model of their own, with their values in this run")},
                      [&session, parent] { askWhatToCut(session, parent); });
}

} // namespace tensorstep::ui
