#pragma once

#include "core/analysis/repair/repair.h"
#include "ui/framework/panel/panel.h"

class QTreeView;

namespace tensorstep::ui {

class ProgressRow;
class RemedyAction;
class RowModel;

/// Searches for the changes that mend a quantized model, lists what each gains and costs, and applies them.
class RepairPanel : public Panel {
public:
    explicit RepairPanel(Session& session);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    void makeActions();
    void start();
    void showRepair(Repair result, const QString& summary);
    void showChoices();
    QVariant cell(int row, int column, int role) const;

    QString folder_;
    /// The float model's path; may be empty.
    QString reference_;
    /// What `shown_` was searched for. Its changes fit no other model.
    ModelPtr repaired_;
    Repair shown_;

    QAction* start_ = nullptr;
    QAction* chooseReference_ = nullptr;
    QAction* dropReference_ = nullptr;
    QAction* integerOnly_ = nullptr;
    QAction* cancel_ = nullptr;
    RemedyAction* apply_ = nullptr;
    ProgressRow* progress_ = nullptr;
    QLabel* summary_;
    QTreeView* table_;
    RowModel* rows_;
    Job job_;
};

} // namespace tensorstep::ui
