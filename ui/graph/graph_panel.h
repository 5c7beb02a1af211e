#pragma once

#include "ui/shell/panel.h"

namespace tensorstep::ui {

class GraphPanel : public Panel {
public:
    explicit GraphPanel(Session& session) : Panel(session, "graph", tr("Graph")) {}

protected:
    void refresh() override { showHint(tr("This build draws no graph.")); }
};

} // namespace tensorstep::ui
