#pragma once

#include "ui/framework/panel/panel.h"

class QToolButton;
class QListView;

namespace tensorstep::ui {

class RowModel;

/// Lists how the model that runs differs from its file, and has the actions that change it.
class ChangesPanel : public Panel {
public:
    explicit ChangesPanel(Session& session);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    /// The model's changes come first. The others are still in the scenario: edits of a tensor, or numerics of nodes.
    struct Row {
        enum class Kind : uint8_t { Change, Edits, Numerics };
        Kind kind = Kind::Change;
        QString text;
        std::optional<TensorId> tensor = {};
        std::optional<NodeId> node = {};
    };

    QList<QAction*> makeChangeActions();
    void listChanges();
    void removeCurrent();
    QVariant cell(int row, int column, int role) const;

    std::vector<Row> shown_;
    RowModel* rows_;
    QListView* list_;
    QToolButton* status_;
    QList<QAction*> changing_;
    QAction* cut_;
    QAction* removal_;
};

} // namespace tensorstep::ui
