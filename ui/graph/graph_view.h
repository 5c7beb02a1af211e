#pragma once

#include "core/analysis/search/search.h"
#include "ui/framework/session/job.h"
#include "ui/framework/session/selection.h"
#include "ui/graph/graph_canvas.h"
#include "ui/graph/view_settings.h"

class QMenu;

namespace tensorstep::ui {

class CanvasArea;
class GroupBar;
class LayoutTask;
class SubgraphBar;

/// A model's graph with its bar of controls. It shows the subgraph that a Selection is in, and moves that Selection.
/// It needs no Session, so a window can hold several: reset the Selection to a model, then call `setModel`.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(Selection& selection, QWidget* parent = nullptr);

    /// May be null. Forgets the run, the breakpoints, the matches and the groups, and keeps the other switches and the
    /// overlay.
    void setModel(ModelPtr model);
    /// Either may be null. With `follow`, the next node is brought into view.
    void setRun(SnapshotPtr snapshot, std::shared_ptr<const SupportTable> support, bool follow = false);
    void setBreakpoints(std::set<NodeId> nodes);
    void setOverlay(OverlaySource source);
    void setMatches(std::vector<SearchMatch> matches);

    const ViewSettings& settings() const { return settings_; }
    void setSettings(const ViewSettings& settings);

    // In graph_view_groups.cpp. Groups are those of the canvas's scene.
    void setCollapsed(int group, bool collapsed);
    void setAllCollapsed(bool collapsed);
    /// The place that selects a group.
    Place placeOf(int group) const;
    /// -1 unless the selection is a group of this scene.
    int selectedGroup() const;

    /// The subgraph, the camera and the settings.
    QJsonObject saveState() const;
    void restoreState(const QJsonObject& state);

    /// Puts a widget of the owner's in the bar, after the breadcrumbs.
    void addControl(QWidget* control);
    GraphCanvas& canvas() const { return *canvas_; }
    /// Zooming and the switches, for a menu bar.
    QMenu& menu() const { return *menu_; }

signals:
    /// Before a context menu opens, for its owner to add entries. The menu may be a node's, or the selected group's.
    void menuOpening(QMenu* menu, std::optional<tensorstep::NodeId> node, bool isGroup);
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
    void leave();

    // In graph_view_groups.cpp.
    /// The selected group, or else the innermost around the selected node; or -1.
    int groupAtSelection() const;
    /// Opens the groups that hide the selection.
    void uncoverSelection();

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
    /// What keeps its place on screen through the next layout.
    std::optional<layout::Outline::Member> anchor_;
    /// Whether the next node is still to be brought into view.
    bool follows_ = false;

    SnapshotPtr snapshot_;
    std::shared_ptr<const SupportTable> support_;
    std::set<NodeId> breakpoints_;
    std::vector<SearchMatch> matches_;
    OverlaySource overlay_;
    Job overlayJob_;

    GraphCanvas* canvas_;
    CanvasArea* area_;
    SubgraphBar* subgraphs_;
    GroupBar* groups_;
    LayoutTask* layout_;
    QMenu* menu_ = nullptr;
};

} // namespace tensorstep::ui
