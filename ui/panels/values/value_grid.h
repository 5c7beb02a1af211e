#pragma once

#include "ui/framework/widgets/wide_scroll_area.h"
#include "ui/panels/values/table_layout.h"

#include <functional>

class QLineEdit;

namespace tensorstep::ui {

/// A table that formats only the cells on screen. QTableView keeps memory for every row, and counts them in 32 bits.
class ValueGrid : public WideScrollArea {
public:
    enum class Mark : uint8_t { None, Clipped, NonFinite, Edited };

    ValueGrid();

    /// The position stays while the table's size does. A null tensor clears it.
    void showTable(ShownTensorPtr tensor, const TableLayout& table, bool real);
    /// The value before the edits. Without one, every cell of an edited tensor counts as edited.
    void setOriginal(const Tensor& original);
    void setTinted(bool tinted);
    void setSelected(std::optional<int64_t> element);
    void selectAll();
    void editCurrent();

    const TableLayout& table() const { return table_; }
    /// In the viewport. The cell is on screen.
    QRect boxOf(Cell cell) const;
    QString textAt(Cell cell) const;
    Mark markAt(Cell cell) const;
    /// The selected cells, or else all, exactly, with tabs between them. Fails when there are too many.
    QString selectedText() const;

    std::function<void(std::optional<int64_t>)> hovered;
    std::function<void(int64_t)> chosen;
    std::function<void(int64_t, const QString&)> typed;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    void measure();
    Cell cellAt(QPoint pixel) const;
    bool isSelected(Cell cell) const;
    void moveTo(Cell cell, bool extend);
    void closeEditor(bool keepText);
    void paintCell(QPainter& painter, Cell cell, int64_t element) const;
    void paintHeaders(QPainter& painter, Cell end) const;

    ShownTensorPtr tensor_;
    TableLayout table_;
    Tensor original_;
    bool real_ = true;
    bool tinted_ = true;
    QSize cellSize_{1, 1};
    int labelWidth_ = 0;
    /// The selection is the rectangle between the two.
    std::optional<Cell> current_;
    Cell anchor_;
    QLineEdit* editor_;
    std::optional<int64_t> editing_;
};

} // namespace tensorstep::ui
