#pragma once

#include "core/analysis/bisect/bisect.h"
#include "ui/framework/panel/panel.h"

#include <QTimer>

class QLineEdit;
class QSpinBox;
class QTreeView;

namespace tensorstep::ui {

class DetailsView;
class ProgressRow;
class RowModel;

/// Runs the user's command for another runtime on parts of the model. Only the user starts it, and no workspace holds
/// it.
class BisectPanel : public Panel {
public:
    explicit BisectPanel(Session& session);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override {}
    void forgetModel() override;

private:
    struct Log;

    void makeActions();
    void start();
    void takeNewTrials();
    /// With no result, `message` says why.
    void finish(std::optional<Bisection> result, const QString& message = {});
    void showDetails();
    void saveSmallest();
    QVariant cell(int row, int column, int role) const;

    QLineEdit* command_;
    QSpinBox* timeout_;
    QAction* start_ = nullptr;
    QAction* cancel_ = nullptr;
    QAction* save_ = nullptr;
    ProgressRow* progress_ = nullptr;
    DetailsView* details_;
    QTreeView* table_;
    RowModel* rows_;
    std::shared_ptr<Log> log_;
    QTimer poll_;
    std::vector<RunnerTrial> trials_;
    std::optional<Bisection> result_;
    QString message_;
    Job job_;
};

} // namespace tensorstep::ui
