#pragma once

#include "core/base/path.h"
#include "ui/framework/panel/panel.h"
#include "ui/panels/memory/arena_chart.h"

class QComboBox;
class QLineEdit;

namespace tensorstep::ui {

class DetailsView;
class OverlayCatalog;
struct SaveRequest;

/// The size of TFLite Micro's arena, whether it fits a budget, and the entry's activations in it.
class MemoryPanel : public Panel {
public:
    MemoryPanel(Session& session, OverlayCatalog& overlays);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    using Writer = void (*)(const Model&, const MemoryReport&, const Path&);

    void buildControls();
    void analyze();
    void listPlans();
    const ArenaPlan& plan() const;
    ArenaChart chart() const { return {report_->lifetimes, plan()}; }
    std::vector<PlotMarker> markers() const;
    void followExecution();
    void selectAt(double x, double y);
    void describeAt(double x, double y);
    void save(const SaveRequest& request, Writer write);

    OverlayCatalog* overlays_;
    QComboBox* plans_;
    QLineEdit* budget_;
    Plot* plot_;
    DetailsView* details_;
    QAction* open_;
    QAction* showOverlay_ = nullptr;
    QAction* saveCsv_;
    QAction* saveModel_;
    Job job_;
    /// What `report_`, the job or `problem_` is for.
    int entry_ = -1;
    std::shared_ptr<const MemoryReport> report_;
    QString problem_;
    bool keepsZoom_ = false;
};

} // namespace tensorstep::ui
