#pragma once

#include "ui/framework/session/session.h"
#include "ui/framework/session/worker.h"

namespace tensorstep::ui {

/// The UI thread's copy of the session's state, and the link to the worker.
struct Session::Private {
    /// What a command can do on the worker's thread.
    struct Context {
        Worker::Target& target;
        const CancelFlag& cancel;
        Private& session;

        Debugger& debugger() const { return *target.debugger; }
        const Invocation& invocation() const { return debugger().loaded().at(debugger().moment().invocation); }
        /// Runs `update` on the UI thread.
        void tell(std::function<void()> update) const;
        void publishSnapshot(bool stopped) const;
        void runToStop(const Goal& goal) const;
        void stepOver(const Goal& goal, const std::map<NodeId, int>& strides) const;
        /// Puts a new debugger in the place of the old one, and returns its support table.
        std::shared_ptr<const SupportTable> startDebugger(LoadedScenario scenario) const;
    };
    using Command = std::function<void(const Context&)>;
    enum class Kind : uint8_t {
        Change,
        Move,
        Run,
        /// A run that the selection does not follow.
        QuietRun
    };

    /// What the latest remedy added, besides the numerics of single nodes.
    struct AppliedRemedy {
        std::optional<Numerics> replacedNumerics;
        std::vector<Edit> edits;
        std::vector<ModelChange> changes;
    };

    explicit Private(Session& owner) : owner(&owner) {}

    /// Queues a command for the model that is open now, and publishes a snapshot after it.
    void post(Kind kind, Command command);
    /// Queues a command that does not depend on the model.
    void postRaw(Kind kind, Command command);
    void interruptRuns();
    void goTo(NodeId id, bool after);
    void sendBreakpoints();
    void adopt(ModelPtr opened, std::shared_ptr<const SupportTable> table, SnapshotPtr first);
    /// `alter` runs on the worker, and returns the change that it took out, if any.
    void changeModel(std::function<std::optional<ModelChange>(std::vector<ModelChange>&, const Model&)> alter);
    void adoptChanged(std::shared_ptr<const SupportTable> table, SnapshotPtr first);
    void take(SnapshotPtr next);
    void followStop();

    Session* owner;
    std::shared_ptr<Worker> worker = std::make_shared<Worker>();
    /// Shared by the commands queued since the last pause.
    std::shared_ptr<CancelFlag> interrupt = std::make_shared<CancelFlag>();
    /// Written by the worker; its subgraph is -1 between runs.
    std::atomic<NodeId> runningNode{{-1, 0}};
    int pendingCommands = 0;
    int pendingRuns = 0;

    ModelPtr model;
    OpenOptions openOptions;
    std::map<int, Links> links;
    std::shared_ptr<const SupportTable> support;
    SnapshotPtr snapshot;
    Selection selection;
    EngineOptions engine;
    std::map<int, InputSources> sources;
    std::vector<Breakpoint> breakpoints;
    std::vector<TensorId> watches;
    std::vector<std::variant<Edit, ModelChange>> undoneEdits;
    AppliedRemedy remedy;
    std::shared_ptr<const std::map<NodeId, int>> strides;
    std::shared_ptr<const KnownFindings> findings;
    bool follows = true;
};

} // namespace tensorstep::ui
