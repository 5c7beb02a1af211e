#pragma once

#include "ui/framework/tensor_display/shown_tensor.h"
#include "ui/framework/tensor_display/slice.h"

namespace tensorstep::ui {

struct Cell {
    int64_t row = 0;
    int64_t column = 0;

    bool operator==(const Cell&) const = default;
};

/// Which element stands in which cell of the value table.
class TableLayout {
public:
    TableLayout() = default;
    /// Without a row axis, the rows run through all the other axes. A single long axis wraps every `wrap` elements.
    TableLayout(const Shape& shape, const Slice& slice, int64_t wrap);
    /// The values that a sparse constant stores, in their order. `positions` outlives the layout.
    TableLayout(std::span<const int64_t> positions, int64_t wrap);

    int64_t rows() const { return rows_; }
    int64_t columns() const { return columns_; }
    /// None outside the table, and past the end of a wrapped one.
    std::optional<int64_t> elementAt(Cell cell) const;
    std::optional<Cell> cellOf(int64_t element) const;
    QString rowLabel(int64_t row) const;
    QString columnLabel(int64_t column) const;

private:
    enum class Form : uint8_t { Wrapped, Plane, Folded };

    void wrapAt(int64_t count, int64_t wrap);

    Form form_ = Form::Wrapped;
    Shape shape_;
    Slice slice_;
    std::span<const int64_t> positions_;
    int64_t count_ = 0;
    int64_t rows_ = 0;
    int64_t columns_ = 1;
};

/// A feature map's height and width; for anything else, all elements in the order of their bytes.
Slice usualTableSlice(const Shape& shape, TensorRole role);

} // namespace tensorstep::ui
