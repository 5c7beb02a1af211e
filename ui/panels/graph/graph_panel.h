#pragma once

#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class GraphView;
class OverlayCatalog;
class SearchBox;

/// The session's graph: a GraphView with the debugger's state, search and the choice of overlay.
class GraphPanel : public Panel {
public:
    GraphPanel(Session& session, OverlayCatalog& overlays);

    GraphView& view() const { return *view_; }

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    void addOverlayPicker(const Menus& menus);
    void addSearch(const Menus& menus);
    void addNodeActions(QMenu& menu, NodeId node);
    void addGroupActions(QMenu& menu);
    /// Makes a step take a collapsed group as a whole.
    void tellStrides();
    void selectGroupSteppedOver();

    OverlayCatalog* overlays_;
    GraphView* view_;
    SearchBox* search_;
};

} // namespace tensorstep::ui
