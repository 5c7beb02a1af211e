#include "ui/panels/values/value_grid.h"

#include "core/base/text.h"
#include "core/io/csv.h"
#include "core/runtime/elements.h"
#include "ui/framework/tensor_display/colour_scale.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/values/element_edit.h"

#include <QLineEdit>
#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int kPadding = 5;
constexpr int64_t kMostCopiedCells = 1'000'000;
constexpr size_t kLongestShownString = 400;
constexpr double kStrongestTint = 0.24;

/// As wide as the tensor's cells get.
QString widestText(const ShownTensor& tensor, bool real)
{
    const DataType type = tensor.value.type();
    if (isFloat(type) || (real && tensor.mapping.isQuantized())) {
        return "-0.000123456";
    }
    if (isComplex(type)) {
        return "-0.0123456789-0.0123456789i";
    }
    if (isInteger(type) && bitsOf(type) > 16 && !tensor.mapping.isQuantized() && !tensor.estimate.sampled) {
        return QString::number(-std::max({-tensor.estimate.min, tensor.estimate.max, 100.0}), 'f', 0);
    }
    return QString(isNumeric(type) ? bitsOf(type) * 3 / 10 + 2 : 70, '0');
}

QColor tintOf(const ShownTensor& tensor, int64_t element)
{
    const double value = tensor.numbers.at(element);
    const ColourRange whole = ColourRange::whole(tensor.estimate);
    const double share = whole.low < 0 ? ColourRange{0, std::max(-whole.low, whole.high)}.shareOf(std::abs(value))
                                       : whole.shareOf(value);
    return mix(theme().surface, theme().series[value < 0 ? 5 : 1], share * kStrongestTint);
}

QColor colourOf(ValueGrid::Mark mark)
{
    switch (mark) {
    case ValueGrid::Mark::Clipped: return theme().warning;
    case ValueGrid::Mark::NonFinite: return theme().error;
    case ValueGrid::Mark::Edited: return theme().edited;
    default: return theme().text;
    }
}

} // namespace

ValueGrid::ValueGrid() : editor_(new QLineEdit(viewport()))
{
    nameControl(editor_, "valueEditor", tr("New value"), tr("Enter applies the value, and Escape leaves it as it was"));
    editor_->setMaxLength(std::numeric_limits<int>::max());
    editor_->hide();
    connect(editor_, &QLineEdit::editingFinished, this, [this] {
        // Enter is left to `keyPressEvent`, which gets the key next.
        if (!editor_->hasFocus()) {
            closeEditor(true);
        }
    });
}

void ValueGrid::showTable(ShownTensorPtr tensor, const TableLayout& table, bool real)
{
    closeEditor(false);
    const bool sameSize = table.rows() == table_.rows() && table.columns() == table_.columns();
    tensor_ = std::move(tensor);
    table_ = table;
    real_ = real;
    if (!sameSize) {
        current_.reset();
        scrollToStart();
    }
    measure();
}

void ValueGrid::setOriginal(const Tensor& original)
{
    original_ = original;
    viewport()->update();
}

void ValueGrid::setTinted(bool tinted)
{
    tinted_ = tinted;
    viewport()->update();
}

void ValueGrid::setSelected(std::optional<int64_t> element)
{
    if (const std::optional<Cell> cell = element ? table_.cellOf(*element) : std::nullopt; cell != current_) {
        closeEditor(false);
        current_ = cell;
        if (cell) {
            anchor_ = *cell;
            reveal(cell->row, cell->column);
        }
    }
    setAccessibleDescription(current_ ? tensor_->describeElement(*element) : QString());
    viewport()->update();
}

void ValueGrid::selectAll()
{
    moveTo({}, false);
    anchor_ = {table_.rows() - 1, table_.columns() - 1};
}

void ValueGrid::measure()
{
    const QFontMetrics metrics = fontMetrics();
    const auto widthOf = [&](const QString& text) { return metrics.horizontalAdvance(text) + 2 * kPadding; };
    labelWidth_ = std::max(widthOf(table_.rowLabel(table_.rows() - 1)), widthOf("000"));
    const int room = std::max(viewport()->width() - labelWidth_, 1);
    const int wanted = std::max(widthOf(tensor_ ? widestText(*tensor_, real_) : QString()),
                                widthOf(table_.columnLabel(table_.columns() - 1)));
    cellSize_ = {std::min(wanted, room), metrics.height() + 4};
    setRows(table_.rows(), viewport()->height() / cellSize_.height() - 1);
    setColumns(table_.columns(), room / cellSize_.width());
    viewport()->update();
}

QRect ValueGrid::boxOf(Cell cell) const
{
    return {QPoint(labelWidth_ + static_cast<int>(cell.column - firstColumn()) * cellSize_.width(),
                   static_cast<int>(cell.row - firstRow() + 1) * cellSize_.height()),
            cellSize_};
}

Cell ValueGrid::cellAt(QPoint pixel) const
{
    const auto count = [](double pixels, int size) { return static_cast<int64_t>(std::floor(pixels / size)); };
    return {firstRow() + count(pixel.y(), cellSize_.height()) - 1,
            firstColumn() + count(pixel.x() - labelWidth_, cellSize_.width())};
}

QString ValueGrid::textAt(Cell cell) const
{
    const std::optional<int64_t> element = table_.elementAt(cell);
    if (!element) {
        return {};
    }
    const DataType type = tensor_->value.type();
    if (type == DataType::String) {
        return toText(tensor_->value.stringAt(*element).substr(0, kLongestShownString));
    }
    const bool rounded = isFloat(type) || (real_ && tensor_->mapping.isQuantized());
    return rounded ? toText(tensor_->numbers.at(*element)) : exactText(*tensor_, *element, false);
}

ValueGrid::Mark ValueGrid::markAt(Cell cell) const
{
    const int64_t element = table_.elementAt(cell).value();
    const Tensor& value = tensor_->value;
    const bool comparable = original_ && original_.shape() == value.shape() && original_.type() == value.type();
    if (tensor_->edited && !(comparable && isSameAt(original_, value, element))) {
        return Mark::Edited;
    }
    if (!isNumeric(value.type())) {
        return Mark::None;
    }
    if (!std::isfinite(tensor_->numbers.at(element))) {
        return Mark::NonFinite;
    }
    return tensor_->isClipped(numberAt(value, element)) ? Mark::Clipped : Mark::None;
}

bool ValueGrid::isSelected(Cell cell) const
{
    const auto between = [](int64_t x, int64_t a, int64_t b) { return x >= std::min(a, b) && x <= std::max(a, b); };
    return current_ && between(cell.row, anchor_.row, current_->row) &&
           between(cell.column, anchor_.column, current_->column);
}

QString ValueGrid::selectedText() const
{
    const Cell a = current_.value_or(Cell{});
    const Cell b = current_ ? anchor_ : Cell{table_.rows() - 1, table_.columns() - 1};
    const int64_t cells = (std::abs(a.row - b.row) + 1) * (std::abs(a.column - b.column) + 1);
    require(cells <= kMostCopiedCells, "{} values are too many to copy; the limit is {}. Export the tensor instead.",
            formatCount(cells), formatCount(kMostCopiedCells));
    QStringList lines;
    for (int64_t row = std::min(a.row, b.row); row <= std::max(a.row, b.row); ++row) {
        QStringList line;
        for (int64_t column = std::min(a.column, b.column); column <= std::max(a.column, b.column); ++column) {
            if (const std::optional<int64_t> element = table_.elementAt({row, column})) {
                line << (tensor_->value.type() == DataType::String
                             ? QString::fromStdString(csvCell(tensor_->value.stringAt(*element)))
                             : exactText(*tensor_, *element, real_));
            }
        }
        lines << line.join('\t');
    }
    return lines.join('\n');
}

void ValueGrid::moveTo(Cell cell, bool extend)
{
    if (table_.rows() == 0) {
        return;
    }
    cell = {std::clamp<int64_t>(cell.row, 0, table_.rows() - 1),
            std::clamp<int64_t>(cell.column, 0, table_.columns() - 1)};
    while (!table_.elementAt(cell)) {
        --cell.column;
    }
    anchor_ = extend && current_ ? anchor_ : cell;
    current_ = cell;
    reveal(cell.row, cell.column);
    chosen(*table_.elementAt(cell));
}

void ValueGrid::editCurrent()
{
    moveTo(current_.value_or(Cell{firstRow(), firstColumn()}), false);
    if (!current_) {
        return;
    }
    editing_ = table_.elementAt(*current_);
    const Tensor& value = tensor_->value;
    editor_->setText(value.type() == DataType::String ? QString::fromStdString(std::string(value.stringAt(*editing_)))
                                                      : exactText(*tensor_, *editing_, real_));
    const QRect box = boxOf(*current_);
    editor_->setGeometry(box.adjusted(-1, -1, std::max(80 - box.width(), 1), 1));
    editor_->selectAll();
    editor_->show();
    editor_->setFocus();
}

void ValueGrid::closeEditor(bool keepText)
{
    const std::optional<int64_t> element = std::exchange(editing_, std::nullopt);
    if (!element) {
        return;
    }
    if (editor_->hasFocus()) {
        setFocus();
    }
    editor_->hide();
    if (keepText && editor_->isModified()) {
        typed(*element, editor_->text());
    }
}

void ValueGrid::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().surface);
    const Cell corner = cellAt(viewport()->rect().bottomRight());
    const Cell end{std::min(corner.row + 1, table_.rows()), std::min(corner.column + 1, table_.columns())};
    for (int64_t row = firstRow(); row < end.row; ++row) {
        for (int64_t column = firstColumn(); column < end.column; ++column) {
            if (const std::optional<int64_t> element = table_.elementAt({row, column})) {
                paintCell(painter, {row, column}, *element);
            }
        }
    }
    paintHeaders(painter, end);
}

void ValueGrid::paintCell(QPainter& painter, Cell cell, int64_t element) const
{
    const QRect box = boxOf(cell);
    const Mark mark = markAt(cell);
    const bool numeric = isNumeric(tensor_->value.type());
    QColor ground = tinted_ && numeric ? tintOf(*tensor_, element) : theme().surface;
    if (mark != Mark::None) {
        ground = mix(theme().surface, colourOf(mark), 0.16);
    }
    painter.fillRect(box, mix(theme().surface, theme().border, 0.45));
    painter.fillRect(box.adjusted(0, 0, -1, -1), isSelected(cell) ? theme().selection : ground);
    if (mark != Mark::None) {
        painter.fillRect(QRect(box.topLeft(), QSize(3, box.height() - 1)), colourOf(mark));
    }
    const bool isZero = numeric && mark == Mark::None && tensor_->numbers.at(element) == 0;
    const QRect room = box.adjusted(kPadding, 0, -kPadding, 0);
    painter.setPen(isZero ? theme().mutedText : colourOf(mark));
    painter.drawText(room, Qt::AlignVCenter | (numeric ? Qt::AlignRight : Qt::AlignLeft),
                     fontMetrics().elidedText(textAt(cell), Qt::ElideRight, room.width() + kPadding));
    if (cell == current_) {
        painter.setPen(theme().accent);
        painter.drawRect(box.adjusted(0, 0, -1, -1));
    }
}

void ValueGrid::paintHeaders(QPainter& painter, Cell end) const
{
    const QColor ground = mix(theme().surface, theme().window, 0.7);
    painter.fillRect(QRect(0, 0, viewport()->width(), cellSize_.height()), ground);
    painter.fillRect(QRect(0, 0, labelWidth_, viewport()->height()), ground);
    const auto label = [&](const QRect& box, const QString& text, bool isCurrent) {
        painter.setPen(isCurrent ? theme().accent : theme().mutedText);
        painter.drawText(box.adjusted(0, 0, -kPadding, 0), Qt::AlignVCenter | Qt::AlignRight, text);
    };
    for (int64_t row = firstRow(); row < end.row; ++row) {
        label({0, boxOf({row, firstColumn()}).top(), labelWidth_, cellSize_.height()}, table_.rowLabel(row),
              current_ && current_->row == row);
    }
    for (int64_t column = firstColumn(); column < end.column; ++column) {
        label(boxOf({firstRow() - 1, column}), table_.columnLabel(column), current_ && current_->column == column);
    }
}

void ValueGrid::resizeEvent(QResizeEvent* /*event*/)
{
    measure();
}

void ValueGrid::mousePressEvent(QMouseEvent* event)
{
    closeEditor(true);
    const Cell cell = cellAt(event->pos());
    const bool onCell = cell.row >= firstRow() && cell.column >= firstColumn() && table_.elementAt(cell);
    if (onCell && (event->button() == Qt::LeftButton || !isSelected(cell))) {
        moveTo(cell, event->modifiers().testFlag(Qt::ShiftModifier));
    }
}

void ValueGrid::mouseMoveEvent(QMouseEvent* event)
{
    if (event->buttons().testFlag(Qt::LeftButton) && current_ && !editing_) {
        moveTo(cellAt(event->pos()), true);
    }
    const bool onHeader = event->pos().x() < labelWidth_ || event->pos().y() < cellSize_.height();
    hovered(onHeader ? std::nullopt : table_.elementAt(cellAt(event->pos())));
}

void ValueGrid::mouseDoubleClickEvent(QMouseEvent* event)
{
    mousePressEvent(event);
    if (cellAt(event->pos()) == current_) {
        editCurrent();
    }
}

void ValueGrid::keyPressEvent(QKeyEvent* event)
{
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    const Cell from = current_.value_or(Cell{firstRow(), firstColumn()});
    if (editing_ && (isEnter || event->key() == Qt::Key_Escape)) {
        closeEditor(isEnter);
    } else if (isEnter) {
        editCurrent();
    } else if (const auto to = moved(*event, from.row, from.column)) {
        closeEditor(true);
        moveTo({to->first, to->second}, event->modifiers().testFlag(Qt::ShiftModifier));
    } else {
        event->ignore();
    }
}

void ValueGrid::leaveEvent(QEvent* /*event*/)
{
    hovered({});
}

void ValueGrid::scrollContentsBy(int dx, int dy)
{
    closeEditor(true);
    WideScrollArea::scrollContentsBy(dx, dy);
}

} // namespace tensorstep::ui
