#include "ui/panels/values/table_layout.h"

#include "ui/framework/tensor_display/image_layout.h"

#include <QStringList>

namespace tensorstep::ui {

TableLayout::TableLayout(const Shape& shape, const Slice& slice, int64_t wrap) : shape_(shape), slice_(slice)
{
    if (longAxes(shape).size() <= 1) {
        wrapAt(shape.count(), wrap);
        return;
    }
    form_ = slice.rows == Slice::kNone ? Form::Folded : Form::Plane;
    columns_ = shape[slice.columns];
    rows_ = form_ == Form::Folded ? shape.count() / columns_ : shape[slice.rows];
    count_ = rows_ * columns_;
}

TableLayout::TableLayout(std::span<const int64_t> positions, int64_t wrap) : positions_(positions)
{
    wrapAt(std::ssize(positions), wrap);
}

void TableLayout::wrapAt(int64_t count, int64_t wrap)
{
    count_ = count;
    columns_ = std::clamp<int64_t>(count, 1, wrap);
    rows_ = (count + columns_ - 1) / columns_;
}

std::optional<int64_t> TableLayout::elementAt(Cell cell) const
{
    const int64_t index = cell.row * columns_ + cell.column;
    if (cell.row < 0 || cell.column < 0 || cell.column >= columns_ || index >= count_) {
        return std::nullopt;
    }
    const int64_t inner = strideOf(shape_, slice_.columns);
    switch (form_) {
    case Form::Plane: return slice_.origin(shape_) + cell.row * strideOf(shape_, slice_.rows) + cell.column * inner;
    case Form::Folded: return (cell.row / inner * columns_ + cell.column) * inner + cell.row % inner;
    default: return positions_.empty() ? index : positions_[index];
    }
}

std::optional<Cell> TableLayout::cellOf(int64_t element) const
{
    Cell cell;
    if (form_ == Form::Wrapped) {
        const int64_t index =
            positions_.empty() ? element : std::ranges::find(positions_, element) - positions_.begin();
        cell = {index / columns_, index % columns_};
    } else {
        const int64_t inner = strideOf(shape_, slice_.columns);
        cell.column = element / inner % columns_;
        cell.row = form_ == Form::Plane ? element / strideOf(shape_, slice_.rows) % rows_
                                        : element / inner / columns_ * inner + element % inner;
    }
    return elementAt(cell) == element ? std::optional(cell) : std::nullopt;
}

QString TableLayout::rowLabel(int64_t row) const
{
    if (form_ != Form::Folded) {
        return QString::number(form_ == Form::Wrapped ? row * columns_ : row);
    }
    const std::vector<int64_t> coordinates = shape_.coordinatesOf(elementAt({row, 0}).value_or(0));
    QStringList parts;
    for (const int axis : longAxes(shape_)) {
        if (axis != slice_.columns) {
            parts << QString::number(coordinates[axis]);
        }
    }
    return parts.join(", ");
}

QString TableLayout::columnLabel(int64_t column) const
{
    return (form_ == Form::Wrapped && rows_ > 1 ? "+" : "") + QString::number(column);
}

Slice usualTableSlice(const Shape& shape, TensorRole role)
{
    const std::vector<int> axes = longAxes(shape);
    if (role != TensorRole::Constant && axes.size() > 2) {
        return usualArrangement(shape, role).slice;
    }
    return {Slice::kNone, axes.empty() ? shape.rank() - 1 : axes.back()};
}

} // namespace tensorstep::ui
