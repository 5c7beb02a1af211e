#pragma once

#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class TensorCards;

/// Tensors that stay in view while the selection and the execution move on.
class WatchPanel : public Panel {
public:
    explicit WatchPanel(Session& session);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    TensorCards* cards_;
    QAction* removal_ = nullptr;
};

} // namespace tensorstep::ui
