#pragma once

#include "ui/framework/panel/panel.h"
#include "ui/panels/inspector/group_page.h"

namespace tensorstep::ui {

class DetailsView;

/// All that the model says about the selected node or tensor, or else about itself.
class InspectorPanel : public Panel {
public:
    explicit InspectorPanel(Session& session);

protected:
    void refresh() override;

private:
    DetailsView* details_;
    Place shown_;
    GroupPage groupPage_;
};

} // namespace tensorstep::ui
