#pragma once

#include "ui/framework/tensor_display/chosen_ranges.h"
#include "ui/framework/tensor_display/tensor_panel.h"

namespace tensorstep::ui {

class DetailsView;
class Plot;

/// The selected tensor's statistics, beside its histogram or its ranges and scales by channel.
class HistogramPanel : public TensorPanel {
public:
    HistogramPanel(Session& session, std::shared_ptr<ChosenRanges> ranges);

    void addActions(const Menus& menus) override;
    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void showValue() override;
    void showElement(std::optional<int64_t> element) override;
    void clearValue() override;
    void changeEvent(QEvent* event) override;

private:
    enum class Chart : uint8_t { Histogram, Ranges, Scales };

    void makeControls();
    Chart chart() const;
    void readEverything();
    void draw();
    void drawChannels();
    void drawMarkers();
    ColourRange colourRange() const;
    void moveHandle(int index, double position);
    void describePosition(double x);
    void exportPng();

    std::shared_ptr<ChosenRanges> ranges_;
    Plot* plot_;
    DetailsView* details_;
    QComboBox* chart_ = nullptr;
    QComboBox* scale_ = nullptr;
    QAction* resetRange_ = nullptr;
    QAction* stop_ = nullptr;
    QAction* export_ = nullptr;
    /// The estimate until `reading_` has finished.
    Statistics statistics_;
    std::optional<ChannelRanges> channels_;
    Job reading_;
    Job readingChannels_;
};

} // namespace tensorstep::ui
