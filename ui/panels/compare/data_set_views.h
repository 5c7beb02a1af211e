#pragma once

// What a comparison over a folder shows about a classifier's answers.

#include "ui/panels/compare/comparison_runner.h"

#include <QCache>
#include <QListView>

class QLabel;
class QTableView;

namespace tensorstep::ui {

class RowModel;

/// The inputs on which A and B give different answers. Activating one makes it the debugger's input.
class FlippedGallery : public QListView {
public:
    explicit FlippedGallery(const ComparisonRunner& runner);

    /// Takes the runner's result, and returns how many inputs flipped.
    int reload();

private:
    QVariant cell(int row, int role) const;
    QIcon thumbnailOf(int row) const;

    const ComparisonRunner* runner_;
    std::vector<ComparedSample> flipped_;
    std::vector<std::string> labels_;
    RowModel* rows_;
    mutable QCache<int, QIcon> thumbnails_;
};

/// The accuracy of both sides, and B's answers by true class.
class ConfusionView : public QWidget {
public:
    ConfusionView();

    void setComparison(const ComparisonPtr& comparison);

private:
    QLabel* accuracy_;
    QTableView* table_;
};

} // namespace tensorstep::ui
