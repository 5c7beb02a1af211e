#pragma once

#include "ui/framework/tensor_display/chosen_ranges.h"
#include "ui/framework/tensor_display/image_layout.h"
#include "ui/framework/tensor_display/tensor_panel.h"
#include "ui/panels/image/line_plot.h"

class QStackedWidget;

namespace tensorstep::ui {

class ImageCanvas;
class RangeBar;
class SlicePicker;

/// The selected tensor as a picture or a line.
class ImagePanel : public TensorPanel {
public:
    ImagePanel(Session& session, std::shared_ptr<ChosenRanges> ranges);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void showValue() override;
    void showElement(std::optional<int64_t> element) override;
    void clearValue() override;
    void changeEvent(QEvent* event) override;

private:
    void makeControls();
    void makeContent();
    ImageMode mode() const;
    void arrange();
    void recolour();
    void showPlot(PlotContent content);
    void showReadoutAt(std::optional<int64_t> element);
    void exportPng();

    std::shared_ptr<ChosenRanges> ranges_;
    QComboBox* mode_ = nullptr;
    QComboBox* colours_ = nullptr;
    SlicePicker* picker_ = nullptr;
    QAction* markClipped_ = nullptr;
    QAction* export_ = nullptr;
    QList<QAction*> zooms_;
    QStackedWidget* pages_ = nullptr;
    ImageCanvas* canvas_ = nullptr;
    RangeBar* rangeBar_ = nullptr;
    Plot* plot_ = nullptr;
    Job plotting_;
    Line line_;
    std::vector<PlotMarker> nonFiniteMarkers_;
    /// The slice moves to an element once, and then is the user's again.
    std::optional<int64_t> followed_;
    /// Where to export the plot that is being made.
    QString pendingExport_;
};

} // namespace tensorstep::ui
