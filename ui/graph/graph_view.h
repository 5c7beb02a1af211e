#pragma once

#include "core/analysis/search/search.h"
#include "ui/framework/session/job.h"
#include "ui/framework/session/selection.h"
#include "ui/graph/graph_canvas.h"
#include "ui/graph/view_settings.h"

class QMenu;

namespace tensorstep::ui {

class LayoutTask;
class SubgraphBar;

/// A model's graph with its bar of controls. It shows the subgraph that a Selection is in, and moves that Selection.
/// It needs no Session, so a window can hold several: reset the Selection to a model, then call `setModel`.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(Selection& selection, QWidget* parent = nullptr);

    /// May be null. Forgets the run, the breakpoints and the matches, and keeps the switches and the overlay.
    void setModel(ModelPtr model);
    /// Either may be null. With `follow`, the next node is brought into view.
    void setRun(SnapshotPtr snapshot, std::shared_ptr<const SupportTable> support, bool follow = false);
    void setBreakpoints(std::set<NodeId> nodes);
    void setOverlay(OverlaySource source);
    void setMatches(std::vector<SearchMatch> matches);

    const ViewSettings& settings() const { return settings_; }
    void setSettings(const ViewSettings& settings);
    /// Opens the groups around a node of the shown subgraph.
    void uncover(NodeId id);
    void setAllCollapsed(bool collapsed);

    /// The subgraph, the camera and the settings.
    QJsonObject saveState() const;
    void restoreState(const QJsonObject& state);

    /// Puts a widget of the owner's in the bar, after the breadcrumbs.
    void addControl(QWidget* control);
    GraphCanvas& canvas() const { return *canvas_; }
    /// Zooming and the switches, for a menu bar.
    QMenu& menu() const { return *menu_; }

signals:
    /// Before a context menu opens, for its owner to add entries. `node` is set when the menu is a node's.
    void menuOpening(QMenu* menu, std::optional<tensorstep::NodeId> node);
    void subgraphPicked(int subgraph);
    void settingsChanged();
    void failed(const QString& message);

private:
    /// What is kept for each subgraph that has been shown.
    struct Page {
        layout::ScenePtr scene;
        OverlayPtr overlay;
        bool overlayIsCurrent = false;
        std::optional<Camera> camera;
    };

    void showSubgraph();
    void takeScene(const layout::ScenePtr& scene);
    std::optional<Camera> cameraAfterRelayout(const layout::Scene& scene) const;
    void present();
    void updateOverlay();
    void selectionChanged();
    void showSelection();
    void showMatches();
    void followRun(bool glide);

    // In graph_view_input.cpp.
    void pick(const layout::Hit& hit);
    void activate(const layout::Hit& hit);
    void openMenu(const layout::Hit& hit, const QPoint& position);
    void enter(NodeId caller, int subgraph);
    void setCollapsed(int group, bool collapsed);

    Selection* selection_;
    ModelPtr model_;
    ViewSettings settings_;
    std::map<int, Page> pages_;
    /// -1 without a model.
    int subgraph_ = -1;
    /// The selection that was last brought into view.
    Place revealed_;
    /// The box that the user last picked: a tensor can have several.
    int pickedBox_ = -1;
    /// The node that keeps its place on screen through the next layout, or -1.
    int anchorNode_ = -1;
    /// Whether the next node is still to be brought into view.
    bool follows_ = false;

    SnapshotPtr snapshot_;
    std::shared_ptr<const SupportTable> support_;
    std::set<NodeId> breakpoints_;
    std::vector<SearchMatch> matches_;
    OverlaySource overlay_;
    Job overlayJob_;

    GraphCanvas* canvas_;
    SubgraphBar* subgraphs_;
    LayoutTask* layout_;
    QMenu* menu_ = nullptr;
};

} // namespace tensorstep::ui
