#pragma once

#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class TensorCards;

/// The inputs and outputs of the node that was selected last, as thumbnails.
class NodePanel : public Panel {
public:
    explicit NodePanel(Session& session);

protected:
    void refresh() override;
    void forgetModel() override;

private:
    QLabel* title_;
    TensorCards* cards_;
    std::optional<NodeId> shown_;
};

} // namespace tensorstep::ui
