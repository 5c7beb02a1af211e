#pragma once

#include "ui/framework/panel/panel.h"
#include "ui/panels/compare/comparison_runner.h"

class QComboBox;
class QStackedWidget;

namespace tensorstep::ui {

class ComparisonTable;
class ConfusionView;
class FlippedGallery;
class OverlayCatalog;
class Plot;
class RemedyAction;
class ResultChoices;
class SideBySideWindow;

/// Where accuracy is lost: the open model, A, against a second model or a dump of tensors, B.
class ComparePanel : public Panel {
public:
    ComparePanel(Session& session, OverlayCatalog& overlays, ResultChoices& results);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    void makeActions();
    QToolBar* makeBar();
    void makePages(ResultChoices& results);
    void compareWithNumerics(Numerics numerics);
    void askForOther();
    void compareWithPath(const QString& path);
    void askForFolder();
    void askForTolerance();
    void askForMember(ComparisonRunner::Choice choice, const QStringList& members);
    void exportCsv();
    void showSideBySide();
    void takeResult();
    void updateControls();
    void showSelection();
    void selectNearest(double node);

    OverlayCatalog* overlays_;
    ComparisonRunner* runner_;
    /// From a workspace; compared when the panel is first seen.
    ComparisonRunner::Choice restored_;
    bool hadResult_ = false;

    QMenu* numerics_ = nullptr;
    QAction* open_ = nullptr;
    QAction* openDumpFolder_ = nullptr;
    QAction* tolerance_ = nullptr;
    QAction* folder_ = nullptr;
    QAction* oneInput_ = nullptr;
    QAction* again_ = nullptr;
    QAction* divergence_ = nullptr;
    QAction* sideBySide_ = nullptr;
    QAction* export_ = nullptr;
    QAction* cancel_ = nullptr;
    RemedyAction* experiment_ = nullptr;
    QList<QAction*> stepping_;
    QComboBox* pagePicker_;
    ProgressRow* progress_ = nullptr;
    QLabel* verdict_;
    QLabel* invitation_;
    QStackedWidget* pages_;
    std::vector<ComparisonTable*> tables_;
    FlippedGallery* gallery_;
    ConfusionView* confusion_;
    Plot* chart_;
    SideBySideWindow* window_ = nullptr;
};

} // namespace tensorstep::ui
