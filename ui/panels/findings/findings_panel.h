#pragma once

#include "core/analysis/diagnosis/diagnosis.h"
#include "ui/framework/panel/panel.h"

class QToolButton;
class QTreeView;

namespace tensorstep::ui {

class DetailsView;
class ProgressRow;
class RemedyAction;
class RowModel;
class TargetChoice;

/// What is wrong with the model, worst first. Clicking a finding pauses at its node, with the evidence selected.
class FindingsPanel : public Panel {
public:
    FindingsPanel(Session& session, TargetChoice& target);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

    const Findings& findings() const { return shown_; }

protected:
    void refresh() override;
    void forgetModel() override;

private:
    /// One kind of check. It has no result until its job has finished.
    struct Check {
        Job job;
        std::optional<Findings> result;

        bool isIdle() const { return !result && !job.isRunning(); }
        void reset();
    };

    void buildWidgets();
    void followSession();
    void dropOutdatedValueFindings();
    void requestValueChecks();
    void runChecksOn(const QString& folder);
    void startValueChecks(const LoadedScenario& scenario);
    void start(Check& check, std::function<Findings(const CancelFlag&)> work);
    /// Starts the checks that are due, and shows what is known. Unlike other panels, it does so while hidden.
    void advance();
    void showFindings();
    QString progressText() const;
    void showDetails();
    Remedy selectedRemedy() const;
    QVariant cell(int row, int column, int role) const;
    void goTo(const Finding& finding);
    void selectEvidence();

    Check file_;
    Check weights_;
    Check values_;
    /// Set from when value checks are wanted until they are out of date.
    std::optional<LoadedScenario> checked_;
    /// Empty while the values are checked on the debugger's own inputs.
    QString folder_;
    /// Opening reads no weights, so their check waits until someone asks for findings.
    bool weightsWanted_ = false;
    Findings shown_;
    /// Selected again at each stop, until the debugger has arrived.
    std::optional<Finding> destination_;

    RemedyAction* experiment_ = nullptr;
    TargetChoice* target_;
    RowModel* rows_;
    QAction* runChecks_ = nullptr;
    QAction* checkFolder_ = nullptr;
    QAction* cancelChecks_ = nullptr;
    ProgressRow* progress_ = nullptr;
    QLabel* summary_ = nullptr;
    /// In the status bar, while there are findings.
    QToolButton* count_ = nullptr;
    QTreeView* list_ = nullptr;
    DetailsView* details_ = nullptr;
};

} // namespace tensorstep::ui
