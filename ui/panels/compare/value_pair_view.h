#pragma once

#include "ui/panels/compare/comparison_runner.h"

#include <QWidget>

#include <array>

class QLabel;
class QStackedWidget;
class QTableView;

namespace tensorstep::ui {

class ImageCanvas;
class Plot;
class RowModel;

/// One tensor in A and in B, and their difference, as pictures and as a table of elements.
class ValuePairView : public QWidget {
public:
    explicit ValuePairView(const ComparisonRunner& runner);

    /// A row of the runner's result, or -1.
    void showRow(int row);

protected:
    void changeEvent(QEvent* event) override;

private:
    struct Values;
    /// A, B, and B − A.
    static constexpr size_t kSides = 3;

    QWidget* makePictures();
    void makeTable();
    void showMessage(const QString& text);
    void showValues();
    void showImages();
    void showLines();
    void showElement(int64_t element);
    QVariant cell(int row, int column, int role) const;

    const ComparisonRunner* runner_;
    ComparisonPtr comparison_;
    int row_ = -1;
    std::shared_ptr<const Values> values_;
    /// The element in the table's first row: it shows a huge tensor a page at a time.
    int64_t firstElement_ = 0;
    Job job_;

    QLabel* title_;
    QLabel* message_;
    QStackedWidget* pages_;
    QStackedWidget* pictures_;
    std::array<QLabel*, kSides> captions_{};
    std::array<ImageCanvas*, kSides> canvases_{};
    Plot* lines_;
    QTableView* table_;
    RowModel* elements_ = nullptr;
};

} // namespace tensorstep::ui
