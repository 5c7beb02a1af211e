#pragma once

#include "ui/framework/panel/panel.h"

class QTreeView;

namespace tensorstep::ui {

class RowModel;

class BreakpointsPanel : public Panel {
public:
    explicit BreakpointsPanel(Session& session);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    /// A row of -1 adds one.
    void edit(int row);
    void remove(int row);
    QVariant cell(int row, int column, int role) const;

    RowModel* rows_;
    QTreeView* list_;
    QAction* add_;
    QAction* clear_;
    QAction* change_ = nullptr;
    QAction* removal_ = nullptr;
};

} // namespace tensorstep::ui
