#pragma once

#include "ui/panels/compare/comparison_runner.h"

class QLabel;

namespace tensorstep::ui {

class RowModel;

/// The error of the selected row for each channel, worst first. It is computed only while it is seen.
class ChannelErrors : public QWidget {
public:
    explicit ChannelErrors(const ComparisonRunner& runner);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void followSelection();
    QVariant cell(int row, int column, int role) const;

    const ComparisonRunner* runner_;
    std::pair<ComparisonPtr, int> shown_{nullptr, -1};
    std::vector<Difference> channels_;
    std::vector<int> order_;
    QLabel* title_;
    RowModel* rows_;
    Job job_;
};

} // namespace tensorstep::ui
