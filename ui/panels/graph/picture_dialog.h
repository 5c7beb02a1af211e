#pragma once

#include "ui/framework/session/job.h"
#include "ui/graph/export/picture.h"
#include "ui/graph/view_settings.h"

#include <QDialog>

class QBoxLayout;
class QLabel;

namespace tensorstep::ui {

class GraphView;

/// Dresses the whole graph for a slide or a paper, with a preview. It leaves the view's own switches alone.
class PictureDialog : public QDialog {
    Q_OBJECT

public:
    explicit PictureDialog(GraphView& view);

signals:
    /// With the picture that the preview shows.
    void saveRequested(const tensorstep::ui::Picture& picture);
    void copyRequested(const tensorstep::ui::Picture& picture);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QBoxLayout* makeChoices();
    void redraw();
    void showPicture(Picture picture, const QImage& image);

    ModelPtr model_;
    int subgraph_;
    Decoration decoration_;
    LayoutSettings settings_;
    bool viewIsGrouped_ = settings_.groupByStructure;
    PictureStyle style_;
    bool isDark_;
    Picture picture_;
    Job job_;
    QLabel* preview_;
    QLabel* size_;
    QWidget* outlets_;
};

} // namespace tensorstep::ui
