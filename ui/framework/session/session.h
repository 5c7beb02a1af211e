#pragma once

#include "core/debug/goal.h"
#include "core/debug/snapshot.h"
#include "core/model/links.h"
#include "core/model/open_model.h"
#include "core/rewrite/change.h"
#include "ui/framework/session/job.h"
#include "ui/framework/session/selection.h"
#include "ui/framework/session/value_source.h"

#include <QObject>

namespace tensorstep {
struct Remedy;
}

namespace tensorstep::ui {

struct KnownFindings;

/// The open model and its debugger, as the UI thread sees them. Commands return at once; a worker carries them out, and
/// the signals tell what changed. Without a model, commands do nothing.
class Session : public QObject {
    Q_OBJECT

public:
    explicit Session(QObject* parent = nullptr);
    ~Session() override;

    /// The current model stays open unless this succeeds. `prepare` runs on the worker, and may give a changed copy to
    /// take the opened model's place.
    void open(const QString& path, const OpenOptions& options = {},
              std::function<ModelPtr(const ModelPtr&)> prepare = {});
    void close();

    /// Null when nothing is open. Otherwise all of the following are valid too.
    const ModelPtr& model() const;
    const OpenOptions& openOptions() const;
    const Links& links(int subgraph) const;
    const std::shared_ptr<const SupportTable>& supportTable() const;
    const Support& support(NodeId id) const { return (*supportTable())[id.subgraph][id.node]; }
    const SnapshotPtr& snapshot() const;
    /// What the debugger runs, for an analysis to run too.
    const LoadedScenario& loaded() const { return *snapshot()->loaded; }
    const Scenario& scenario() const { return loaded().scenario(); }
    Selection& selection() const;

    ValueSource values() const;
    /// Gets a value in the background, on the caller's job.
    void fetchValue(Job& job, TensorId id, std::function<void(const TensorValue&)> done) const;

    /// Whether the worker has commands left, and whether one of them is a run that `pause` would end.
    bool isBusy() const;
    bool isRunning() const;
    /// The node that a run is in at this very moment; none until the worker has got there.
    std::optional<NodeId> runningNode() const;
    void run(const Goal& goal = {});
    /// Makes a step over any of these nodes go on through the node of its subgraph that it maps to.
    void setStrides(std::map<NodeId, int> strides);
    void pause();
    void stepBack();
    void seek(int64_t step);
    /// To any moment of the scenario. With `stays`, the selection does not follow.
    void goTo(Moment moment, bool stays = false);
    /// To the moment just after a node ran, or else to where the run stops before that. If it has run, back to the last
    /// time.
    void goAfter(NodeId id);
    /// The same for just before it runs.
    void goBefore(NodeId id);
    /// See Debugger::restart and Debugger::invokeNext.
    void restart();
    void invokeAgain();

    /// `change` runs on the worker. If the result cannot be loaded, `failed` is emitted and the scenario stays.
    void changeScenario(std::function<void(Scenario&)> change);
    /// Takes a stored scenario, but for its engine. Inputs that cannot be made are reported and left random, and
    /// `taken` is told what came of it.
    void restoreScenario(const Scenario& stored, std::map<int, InputSources> spareInputs,
                         std::function<void(const Scenario&)> taken);

    /// The subgraph that runs. Changing it after a finished invocation adds one, which keeps the state.
    int entry() const { return snapshot()->entry; }
    void setEntry(int subgraph);
    /// By subgraph, the sources that it has now or had last.
    const std::map<int, InputSources>& inputSources() const;
    InputSources inputSources(int subgraph) const;
    /// Starts the invocation over. If the inputs cannot be made, `failed` is emitted and the earlier ones stay.
    void setInputSources(int subgraph, const InputSources& sources);
    /// Takes a file as the input that it fits.
    void useInputFile(const QString& path);

    const EngineOptions& engine() const;
    /// Runs back to the same step with other settings. On failure the earlier ones stay. Works without a model too.
    void setEngine(const EngineOptions& options, bool reloadsPlugins = false);

    const std::vector<Breakpoint>& breakpoints() const;
    /// Throws an Error for an invalid condition.
    void setBreakpoints(std::vector<Breakpoint> breakpoints);
    bool hasBreakpoint(NodeId id) const;
    void toggleBreakpoint(NodeId id);

    const std::vector<TensorId>& watches() const;
    void setWatches(std::vector<TensorId> watches);
    void toggleWatch(TensorId id);

    /// Replaces a value or a weight, or supplies an output of a node that has not run.
    void edit(TensorId id, const Tensor& value);
    /// The same with a value made on the worker, because it may be large.
    void edit(TensorId id, std::function<Tensor()> makeValue);
    /// Changes one element, to a scalar of the tensor's type.
    void editElement(TensorId id, int64_t element, const Tensor& scalar);
    /// Reports how the file was converted.
    void editFromFile(TensorId id, const QString& path);
    /// Goes on with a changed copy of the model, at the same node and with the same inputs and breakpoints. Edited
    /// constants become changes before it. On failure the model stays as it is.
    void addChange(ModelChange change);
    /// By its place in `changeLogOf(model())`. Redoing adds it again.
    void removeChange(size_t index);
    /// Gives `use` the scenario once the edits and changes asked for so far are in it.
    void afterPendingEdits(std::function<void(const LoadedScenario&)> use);
    /// The last edit, or else the last change.
    void undoEdit();
    bool canUndoEdit() const;
    void redoEdit();
    bool canRedoEdit() const;

    /// Undoes a suspected cause in the debugger, as its experiment did.
    void applyRemedy(const Remedy& remedy);
    /// The same with changes, which name nodes as `model()` numbers them.
    void applyRemedy(std::vector<ModelChange> changes);
    /// Whether there is something for `undoRemedy` to take back.
    bool hasRemedy() const;
    void undoRemedy();

    /// What the Findings panel shows, for other panels. Null until it has told.
    const std::shared_ptr<const KnownFindings>& findings() const;
    void setFindings(KnownFindings findings);

    /// Whether the selection moves with the execution.
    bool followsExecution() const;
    void setFollowsExecution(bool follows);

    /// Shows a message in the window's banner.
    void reportError(const QString& message) { emit failed(message); }
    void reportNotice(const QString& message) { emit noticed(message); }
    /// Runs `action`, and reports an exception instead of letting it reach Qt. Returns whether it succeeded.
    bool attempt(const std::function<void()>& action);
    /// Brings the panel with this id to the front.
    void showPanel(const QString& id) { emit panelRequested(id); }
    /// Has the window open a model as File > Open does, with its workspace.
    void requestOpening(const QString& path, const OpenOptions& options) { emit openingRequested(path, options); }
    /// Plots a variable over the invocations.
    void showHistory(StateKey variable) { emit historyRequested(variable); }

signals:
    /// Everything has changed, the selection included; no other signal is sent for it.
    void modelChanged();
    /// Before `model()` changes.
    void modelAboutToChange();
    /// Also about 30 times a second during a run.
    void snapshotChanged();
    /// After `snapshotChanged`, when a run or a move has ended.
    void stopped();
    void busyChanged();
    /// Before `snapshotChanged`: `loaded()` is another one.
    void scenarioChanged();
    /// The entry, the sources or their values.
    void inputsChanged();
    /// The options, and with them the support table.
    void engineChanged();
    void breakpointsChanged();
    void watchesChanged();
    void findingsChanged();

    /// Plain text.
    void failed(const QString& message);
    void noticed(const QString& message);
    void memberRequired(const QString& path, const QStringList& members);
    void panelRequested(const QString& id);
    void openingRequested(const QString& path, const tensorstep::OpenOptions& options);
    void historyRequested(tensorstep::StateKey variable);

private:
    struct Private;
    std::unique_ptr<Private> private_;
};

} // namespace tensorstep::ui
