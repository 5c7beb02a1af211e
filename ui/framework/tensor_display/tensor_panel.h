#pragma once

#include "ui/framework/panel/panel.h"
#include "ui/framework/tensor_display/shown_tensor.h"

class QComboBox;

namespace tensorstep::ui {

/// A panel that shows the selected tensor: a row of controls, the content, and a line that says which tensor it is.
class TensorPanel : public Panel {
public:
    TensorPanel(Session& session, const QString& id, const QString& title);

protected:
    /// Another value, or another tensor's. `shown()` has a value.
    virtual void showValue() = 0;
    /// The selected element, which `shown()` contains.
    virtual void showElement(std::optional<int64_t> element) = 0;
    /// Lets go of the value, and cancels work on it.
    virtual void clearValue() = 0;
    /// Why this view cannot show `tensor`, which has elements; empty when it can.
    virtual QString objectionTo(const ShownTensor& tensor) const;

    /// Null while a hint shows.
    const ShownTensorPtr& shown() const { return shown_; }
    /// The selected element, if it is one of `shown()`.
    std::optional<int64_t> selectedElement() const;
    void selectElement(int64_t element);
    /// Brings the panel to the front, and runs `action` once it shows the selected tensor. For menu entries.
    void whenShown(std::function<void()> action);

    QToolBar& controls() const { return *controls_; }
    void setContent(QWidget* content);
    QComboBox* addChoice(const QString& id, const QString& name, const QString& tip, const QStringList& items);
    /// What follows goes to the right end of the controls.
    void addStretch();
    void setReadout(const QString& text);
    /// Of the selected element when there is none.
    void showReadoutOf(std::optional<int64_t> element);
    /// Asks where to save a picture of the tensor. Empty when cancelled.
    QString askPngPath(const QString& suffix);

private:
    void refresh() final;
    void forgetModel() final;
    bool isLoaded(TensorId id) const;
    void present(const ShownTensorPtr& tensor);
    void withdraw(const QString& reason);
    void catchUp();

    QToolBar* controls_;
    QLabel* title_;
    QLabel* readout_;
    Job loading_;
    /// What was last asked for: the tensor, and the moment.
    std::optional<TensorId> requested_;
    SnapshotPtr requestedAt_;
    ShownTensorPtr shown_;
    QString reason_;
    /// Whether the reason is that the requested tensor has no value.
    bool lacksValue_ = false;
    std::function<void()> pendingAction_;
};

/// Restores a choice from a saved state, which may be damaged.
void restoreChoice(QComboBox& choice, const QJsonValue& index);

} // namespace tensorstep::ui
