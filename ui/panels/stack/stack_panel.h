#pragma once

#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class RowModel;

/// The subgraph calls in progress, innermost first.
class StackPanel : public Panel {
public:
    explicit StackPanel(Session& session);

protected:
    void refresh() override;
    void forgetModel() override;

private:
    const Frame& frameAt(int row) const { return shown_->execution.frames.rbegin()[row]; }
    QVariant cell(int row, int column, int role) const;

    RowModel* rows_;
    SnapshotPtr shown_;
};

} // namespace tensorstep::ui
