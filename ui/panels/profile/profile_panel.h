#pragma once

#include "core/analysis/profile/profile.h"
#include "core/base/path.h"
#include "ui/framework/panel/panel.h"

class QComboBox;
class QSpinBox;

namespace tensorstep::ui {

class OverlayCatalog;
class Plot;
class ProfileTable;
struct SaveRequest;

/// What each node and operator type of the entry costs: from shapes at once, and measured on request.
class ProfilePanel : public Panel {
public:
    ProfilePanel(Session& session, OverlayCatalog& overlays);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    using Writer = void (*)(const Model&, const Profile&, const Path&);

    void buildControls();
    void connectViews();
    void estimate();
    /// Starts, or cancels when it has started.
    void measure();
    void adopt(Profile profile);
    void updateActions();
    bool isMeasured() const { return profile_ && profile_->medianMilliseconds; }
    /// The chosen one, unless that is time and nothing is measured.
    int chosenMetric() const;
    void showChart();
    void showSummary();
    void save(const SaveRequest& request, Writer write);

    OverlayCatalog* overlays_;
    QComboBox* grouping_;
    QComboBox* metric_;
    QSpinBox* runs_;
    ProfileTable* table_;
    Plot* plot_;
    QLabel* summary_;
    QAction* open_;
    QAction* measure_;
    QAction* showOverlay_ = nullptr;
    QAction* saveCsv_;
    QAction* saveTrace_;
    Job estimating_;
    Job measuring_;
    /// What `profile_` and the jobs are for.
    int entry_ = -1;
    std::shared_ptr<const Profile> profile_;
    /// The subgraph and the metric in the chart, whose zoom lasts while they do.
    std::optional<std::pair<int, int>> charted_;
    bool pointing_ = false;
};

} // namespace tensorstep::ui
