#pragma once

#include <QAbstractScrollArea>

#include <optional>

namespace tensorstep::ui {

/// Scrolls by whole rows and columns, of which there may be more than a scroll bar can count.
class WideScrollArea : public QAbstractScrollArea {
public:
    WideScrollArea();

    int64_t firstRow() const { return down_.first; }
    int64_t firstColumn() const { return across_.first; }

protected:
    /// How many there are, and how many fit.
    void setRows(int64_t count, int64_t visible) { down_.resize(count, visible); }
    void setColumns(int64_t count, int64_t visible) { across_.resize(count, visible); }
    int64_t visibleRows() const { return down_.visible; }
    void scrollToStart();
    void scrollToRow(int64_t row);
    /// Scrolls no further than needed for a neighbour, and to the middle for what is far away.
    void reveal(int64_t row, int64_t column);
    /// Where a key of movement leads in a grid, given as row and column. None for any other key.
    std::optional<std::pair<int64_t, int64_t>> moved(const QKeyEvent& key, int64_t row, int64_t column) const;

    void wheelEvent(QWheelEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    struct Direction {
        QScrollBar* bar = nullptr;
        int64_t count = 0;
        int64_t visible = 1;
        int64_t first = 0;
        int unusedWheel = 0;

        int64_t last() const { return std::max<int64_t>(count - visible, 0); }
        /// Rows or columns for each step of the bar.
        int64_t unit() const;
        void resize(int64_t newCount, int64_t newVisible);
        void scrollTo(int64_t position);
        void reveal(int64_t position);
        void turnWheel(int angle);
        void followBar();
    };

    Direction down_;
    Direction across_;
};

} // namespace tensorstep::ui
