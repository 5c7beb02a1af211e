#pragma once

#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class TensorCards;

/// Follows the execution, whatever is selected: the current node's inputs and outputs as thumbnails.
class NodePanel : public Panel {
public:
    explicit NodePanel(Session& session);

protected:
    void refresh() override;
    void forgetModel() override;

private:
    QLabel* title_;
    TensorCards* cards_;
};

} // namespace tensorstep::ui
