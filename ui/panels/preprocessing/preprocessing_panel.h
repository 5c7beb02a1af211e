#pragma once

#include "core/analysis/causes/preprocessing.h"
#include "ui/framework/panel/panel.h"

class QTreeView;

namespace tensorstep::ui {

class ProgressRow;
class RowModel;

/// The answers for the current picture, or a folder of them, in each of the usual preparations.
class PreprocessingPanel : public Panel {
public:
    explicit PreprocessingPanel(Session& session);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    void makeActions();
    void tryOn(const QString& folder);
    void showTrials(std::optional<PreprocessingTrials> result, const QString& summary);
    void useSelected();
    QVariant cell(int row, int column, int role) const;

    QString folder_;
    PreprocessingTrials shown_;
    QAction* try_ = nullptr;
    QAction* tryFolder_ = nullptr;
    QAction* use_ = nullptr;
    QAction* cancel_ = nullptr;
    ProgressRow* progress_ = nullptr;
    QLabel* summary_;
    QTreeView* table_;
    RowModel* rows_;
    Job job_;
};

} // namespace tensorstep::ui
