#pragma once

#include "ui/framework/panel/panel.h"

class QComboBox;
class QDoubleSpinBox;
class QStackedWidget;
class QTreeWidget;

namespace tensorstep::ui {

class ResultView;

/// What the running signature gave: top classes, boxes or a mask, and a table of all its inputs and outputs.
class OutputsPanel : public Panel {
public:
    explicit OutputsPanel(Session& session);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

    /// An empty path returns to the model's own labels.
    void loadLabels(const QString& path);

protected:
    void refresh() override;
    void forgetModel() override;

private:
    QToolBar* makeControls();
    void listPorts();

    QComboBox* output_;
    QDoubleSpinBox* leastScore_;
    QAction* leastScoreSlot_ = nullptr;
    QAction* showTable_ = nullptr;
    QAction* loadLabels_ = nullptr;
    QAction* dropLabels_ = nullptr;
    QStackedWidget* views_;
    ResultView* result_;
    QTreeWidget* table_;
    Job reading_;
    Job loadingLabels_;
    /// The subgraph whose ports are listed; -1 for none.
    int listed_ = -1;
    int position_ = 0;
    QString labelPath_;
    std::vector<std::string> labels_;
};

} // namespace tensorstep::ui
