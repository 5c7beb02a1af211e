#pragma once

#include "ui/framework/panel/panel.h"

class QComboBox;
class QPushButton;
class QSpinBox;

namespace tensorstep::ui {

class InputList;
class PictureView;
class Plot;
class SourceForm;
struct InputPreview;

/// Chooses the signature to run and where each of its inputs comes from, and shows what the model then gets.
class InputsPanel : public Panel {
public:
    explicit InputsPanel(Session& session);

protected:
    void refresh() override;
    void forgetModel() override;

private:
    QWidget* makePreview();
    void makeSequenceControls();
    void showSequenceControls();
    void listEntries();
    void followSelection();
    /// Gives the form's source to the session once it has proved usable; until then the form keeps it.
    void tryFormSource();
    void startPreview();
    void showPreview(const InputPreview& preview, const std::vector<std::string>& notices);
    void showProblem(const QString& message);

    QComboBox* entry_;
    InputList* list_;
    PictureView* picture_;
    /// Made with the preview, so before `form_`.
    QPushButton* otherWays_ = nullptr;
    Plot* histogram_;
    QLabel* problem_;
    QLabel* summary_;
    QLabel* notices_;
    QLabel* noInputs_;
    SourceForm* form_;
    QPushButton* feedState_ = nullptr;
    QLabel* stateOffer_ = nullptr;
    QSpinBox* repeat_ = nullptr;
    Job trial_;
    Job previewing_;
    /// The subgraph of each item of `entry_`.
    std::vector<int> entries_;
    int position_ = 0;
    /// The input in the form, and the session's source for it when the form was filled.
    std::optional<TensorId> shown_;
    InputSource applied_;
};

} // namespace tensorstep::ui
