#pragma once

#include "ui/framework/session/session.h"

#include <QTreeView>

namespace tensorstep::ui {

class RowModel;

/// Every input of the subgraph that runs with its source, and a warning on those that are still random.
class InputList : public QTreeView {
public:
    /// `chosen` gets the position of the input that the user picks.
    InputList(const Session& session, const std::function<void(int)>& chosen);

    void showInputs(int current);
    void forget();

private:
    QVariant cell(int row, int column, int role) const;

    const Session* session_;
    RowModel* rows_;
    ModelPtr model_;
    int subgraph_ = 0;
    InputSources sources_;
};

} // namespace tensorstep::ui
