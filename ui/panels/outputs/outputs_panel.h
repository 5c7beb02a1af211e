#pragma once

#include "ui/framework/panel/panel.h"
#include "ui/panels/outputs/output_reading.h"

class QBoxLayout;
class QComboBox;
class QStackedWidget;
class QTreeWidget;

namespace tensorstep::ui {

class ResultChoices;
class ResultControls;
class ResultView;

/// What the running signature gave: its result on the picture, and a table of all its inputs and outputs.
class OutputsPanel : public Panel {
    Q_OBJECT

public:
    OutputsPanel(Session& session, ResultChoices& choices);

    ResultChoices& choices() const { return *choices_; }

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

    /// An empty path returns to the model's own labels.
    void loadLabels(const QString& path);

signals:
    /// It has come to show boxes, keypoints, a mask or a picture for an input that the user gave.
    void drewOnPicture();

protected:
    void refresh() override;
    void forgetModel() override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QToolBar* makeControls();
    void listPorts();
    bool offerRun();
    void showResult(ShownResult shown);
    void savePicture();

    ResultChoices* choices_;
    QComboBox* output_;
    ResultControls* controls_;
    QAction* savePicture_ = nullptr;
    QAction* showTable_ = nullptr;
    QAction* loadLabels_ = nullptr;
    QAction* dropLabels_ = nullptr;
    QBoxLayout* bars_;
    QStackedWidget* views_;
    ResultView* result_;
    QTreeWidget* table_;
    Job reading_;
    Job loadingLabels_;
    /// The subgraph whose ports are listed; -1 for none.
    int listed_ = -1;
    /// Nothing until the user chooses an output.
    std::optional<int> position_;
    InputScene scene_;
    QString labelPath_;
};

} // namespace tensorstep::ui
