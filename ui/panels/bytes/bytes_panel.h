#pragma once

#include "ui/framework/byte_display/hex_controls.h"
#include "ui/framework/byte_display/hex_view.h"
#include "ui/framework/tensor_display/tensor_panel.h"

namespace tensorstep::ui {

/// The selected tensor's bytes, at their offsets in the file when it is a constant.
class BytesPanel : public TensorPanel {
public:
    explicit BytesPanel(Session& session);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void showValue() override;
    void showElement(std::optional<int64_t> element) override;
    void clearValue() override;
    QString objectionTo(const ShownTensor& tensor) const override;

private:
    HexView::Tint tintAt(int64_t offset) const;
    void chooseByte(int64_t offset);
    void describeBytes(std::optional<int64_t> element);

    HexView* view_;
    QLabel* origin_;
    QAction* showInFile_;
    std::optional<HexControls> hexControls_;
    /// The element whose bytes were last selected; the user may have selected others since.
    std::optional<int64_t> followed_;
};

} // namespace tensorstep::ui
