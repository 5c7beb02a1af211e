#pragma once

#include "ui/panels/outputs/output_result.h"

class QLabel;
class QTreeWidget;

namespace tensorstep::ui {

class Selection;

/// A result's rows as bars, beside the input image with its boxes or mask. Choosing a row selects its element.
class ResultView : public QWidget {
public:
    explicit ResultView(Selection& selection);

    void showResult(OutputResult result);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitPicture();

    PictureView* picture_;
    QTreeWidget* list_;
    QLabel* note_;
    std::vector<ResultRow> rows_;
};

} // namespace tensorstep::ui
