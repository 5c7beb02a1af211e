#pragma once

#include <QWidget>

class QBoxLayout;

namespace tensorstep::ui {

class GraphCanvas;

/// A canvas with its minimap and its legend, which have strips of their own so that they hide nothing.
class CanvasArea : public QWidget {
public:
    explicit CanvasArea(GraphCanvas& canvas);

    void setExtras(bool minimap, bool legend);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrange();

    GraphCanvas* canvas_;
    QWidget* minimap_;
    /// Empty: the area paints the legend under it.
    QWidget* legend_;
    QBoxLayout* views_;
    bool showsMinimap_ = true;
    bool showsLegend_ = true;
};

} // namespace tensorstep::ui
