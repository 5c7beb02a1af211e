#pragma once

#include "ui/framework/tensor_display/tensor_panel.h"

#include <map>

namespace tensorstep::ui {

class SlicePicker;
class TensorFiles;
class ValueGrid;

/// The selected tensor as a table, where it is also edited, replaced and saved.
class ValuesPanel : public TensorPanel {
public:
    explicit ValuesPanel(Session& session);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void showValue() override;
    void showElement(std::optional<int64_t> element) override;
    void clearValue() override;
    QString objectionTo(const ShownTensor& tensor) const override;

private:
    void makeControls();
    void makeActions();
    bool showsReal() const;
    void arrange();
    void findOriginal();
    void edit(int64_t element, const QString& text);

    ValueGrid* grid_;
    TensorFiles* files_;
    QComboBox* numbers_ = nullptr;
    QAction* numbersControl_ = nullptr;
    QComboBox* storage_ = nullptr;
    QAction* storageControl_ = nullptr;
    SlicePicker* picker_ = nullptr;
    QAction* pickerControl_ = nullptr;
    QAction* tint_ = nullptr;
    QList<QAction*> editActions_;
    QList<QAction*> exportActions_;
    /// The slice moves to an element once, and then is the user's again.
    std::optional<int64_t> followed_;
    /// Computed values as they were before their first edit here.
    std::map<TensorId, Tensor> beforeEdits_;
    Job readingOriginal_;
};

} // namespace tensorstep::ui
