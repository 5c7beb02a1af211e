#pragma once

#include "core/analysis/compare/comparer.h"
#include "ui/framework/session/session.h"
#include "ui/framework/widgets/progress_row.h"

namespace tensorstep::ui {

using ComparisonPtr = std::shared_ptr<const Comparison>;

/// Compares the session's model with a second file in the background, and again when the scenario changes.
class ComparisonRunner : public QObject {
    Q_OBJECT

public:
    /// What the user has chosen.
    struct Choice {
        /// Empty for the session's own model.
        QString path;
        QString member;
        /// Empty for the session's own inputs.
        QString folder;
        /// B's, if they are not the session's.
        std::optional<Numerics> numerics = {};
        double tolerance = 0;

        bool isEmpty() const { return path.isEmpty() && !numerics; }
    };

    ComparisonRunner(Session& session, QObject* parent);

    Session& session() const { return *session_; }
    const Choice& choice() const { return choice_; }
    /// That of a comparison that is still running, else `choice`.
    const Choice& latestChoice() const { return isRunning() ? launchedChoice_ : choice_; }
    /// The earlier choice and its result stay until this one succeeds.
    void start(const Choice& choice);
    void cancel();
    void clear();
    bool isRunning() const { return job_.isRunning(); }
    const FolderProgress& progress() const { return progress_; }

    /// Null until a comparison has finished.
    const ComparisonPtr& result() const { return result_; }
    /// What `result` was computed from.
    const ComparisonRequest& request() const { return *request_; }
    /// The row of the selected node or tensor, or -1.
    int selectedRow() const;
    void select(const ComparisonRow& row) const;
    /// Makes a file of the folder the debugger's input.
    void openSample(const ComparedSample& sample) const;
    /// Takes the debugger to just after the node where the sides first diverge.
    void runToDivergence() const;
    /// Makes the suspect's experiment in the debugger. If it is about another model, the window opens that one, with
    /// the same inputs, and compares it with this one.
    void applyExperiment();

signals:
    void resultChanged();
    void runningChanged();
    void memberRequired(const tensorstep::ui::ComparisonRunner::Choice& choice, const QStringList& members);

private:
    struct Outcome;

    void launch(const Choice& choice, const ComparedSide& opened);
    void followSession();
    void finish(const Choice& choice, Outcome outcome);
    bool readsSameInputs() const;
    void swapSides(std::vector<Invocation> invocations, const Remedy& remedy);

    Session* session_;
    Choice choice_;
    std::optional<ComparisonRequest> request_;
    ComparisonPtr result_;
    /// The latest launch, finished or not.
    Choice launchedChoice_;
    FolderProgress progress_;
    Job job_;
    Job swapping_;
};

} // namespace tensorstep::ui
