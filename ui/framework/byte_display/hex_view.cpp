#include "ui/framework/byte_display/hex_view.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "ui/framework/theme/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <bit>

namespace tensorstep::ui {
namespace {

constexpr int64_t kMostCopiedBytes = 1 << 20;

} // namespace

HexView::HexView()
{
    setFont(monospaceFont());
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // A bar that came and went would change how many bytes fit in a row, and so whether it is needed.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
}

void HexView::setBytes(ByteSpan bytes, std::shared_ptr<const void> owner, int64_t base)
{
    const bool samePlace = bytes.size() == bytes_.size() && base == base_;
    bytes_ = bytes;
    owner_ = std::move(owner);
    base_ = base;
    selection_ = {};
    cursor_ = -1;
    if (!samePlace) {
        scrollToStart();
    }
    measure();
}

void HexView::setDecimal(bool decimal)
{
    decimal_ = decimal;
    measure();
}

void HexView::measure()
{
    const int64_t top = firstRow() * perRow_;
    character_ = {fontMetrics().horizontalAdvance('0'), fontMetrics().height() + 2};
    byteWidth_ = character_.width() * (decimal_ ? 4 : 3);
    marginDigits_ = std::max<int>(QString::number(base_ + std::ssize(bytes_), decimal_ ? 10 : 16).size(), 4);
    bytesLeft_ = character_.width() * (marginDigits_ + (decimal_ ? 2 : 4));
    const int fitting = (viewport()->width() - bytesLeft_ - character_.width()) / (byteWidth_ + character_.width());
    perRow_ = static_cast<int64_t>(std::bit_floor(static_cast<unsigned>(std::clamp(fitting, 4, 32))));
    textLeft_ = bytesLeft_ + static_cast<int>(perRow_) * byteWidth_ + character_.width();
    setRows((std::ssize(bytes_) + perRow_ - 1) / perRow_, viewport()->height() / character_.height());
    setColumns(perRow_, perRow_);
    scrollToRow(top / perRow_);
}

void HexView::select(ByteRange range)
{
    if (std::exchange(selection_, range) != range && !range.contains(cursor_)) {
        cursor_ = range.size() > 0 ? range.begin : -1;
        anchor_ = range.begin;
        if (range.size() > 0) {
            reveal(range.begin / perRow_, 0);
        }
    }
    viewport()->update();
}

void HexView::goTo(const QString& text)
{
    const QString digits = text.trimmed();
    bool valid = false;
    const int64_t number = digits.toLongLong(&valid, digits.startsWith("0x", Qt::CaseInsensitive) ? 16 : 10);
    require(valid, "{} is not an offset. Type one such as 4096 or 0x1000.", quotedName(digits.toStdString()));
    const int64_t last = base_ + std::ssize(bytes_) - 1;
    require(number >= base_ && number <= last,
            "Offset {0} is outside these bytes, which are {1} to {2} ({1:#x} to {2:#x}).", number, base_, last);
    moveTo(number - base_, false);
    setFocus();
}

void HexView::moveTo(int64_t offset, bool extend)
{
    if (bytes_.empty()) {
        return;
    }
    extend = extend && cursor_ >= 0;
    cursor_ = std::clamp<int64_t>(offset, 0, std::ssize(bytes_) - 1);
    anchor_ = extend ? anchor_ : cursor_;
    selection_ = {std::min(anchor_, cursor_), std::max(anchor_, cursor_) + 1};
    reveal(cursor_ / perRow_, 0);
    setAccessibleDescription(offsetText(cursor_) + ": " + byteText(cursor_));
    if (!extend) {
        chosen(cursor_);
    }
}

QRect HexView::boxOf(int64_t offset) const
{
    return {bytesLeft_ + static_cast<int>(offset % perRow_) * byteWidth_,
            static_cast<int>(offset / perRow_ - firstRow()) * character_.height(), byteWidth_, character_.height()};
}

std::optional<int64_t> HexView::offsetAt(QPoint pixel) const
{
    const int64_t column =
        pixel.x() >= textLeft_ ? (pixel.x() - textLeft_) / character_.width() : (pixel.x() - bytesLeft_) / byteWidth_;
    const int64_t offset = (firstRow() + (pixel.y() < 0 ? -1 : pixel.y() / character_.height())) * perRow_ + column;
    const bool onByte = pixel.x() >= bytesLeft_ && column < perRow_ && offset >= 0 && offset < std::ssize(bytes_);
    return onByte ? std::optional(offset) : std::nullopt;
}

QString HexView::byteText(int64_t offset) const
{
    return decimal_ ? QString::number(bytes_[offset]) : QString::number(bytes_[offset], 16).rightJustified(2, '0');
}

QString HexView::offsetText(int64_t offset) const
{
    return decimal_ ? QString::number(base_ + offset)
                    : "0x" + QString::number(base_ + offset, 16).rightJustified(marginDigits_, '0');
}

QString HexView::textOf(ByteRange range) const
{
    require(range.size() <= kMostCopiedBytes, "{} is too much to copy; the limit is {}. Export the tensor instead.",
            formatBytes(range.size()), formatBytes(kMostCopiedBytes));
    QString text;
    for (int64_t offset = range.begin; offset < range.end; ++offset) {
        text += (offset > range.begin ? " " : "") + byteText(offset);
    }
    return text;
}

void HexView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().surface);
    painter.fillRect(QRect(0, 0, bytesLeft_ - character_.width() / 2, viewport()->height()),
                     mix(theme().surface, theme().window, 0.7));
    const int64_t end = std::min((firstRow() + visibleRows() + 1) * perRow_, std::ssize(bytes_));
    Tint tint;
    for (int64_t offset = firstRow() * perRow_; offset < end; ++offset) {
        if (offset % perRow_ == 0) {
            painter.setPen(theme().mutedText);
            painter.drawText(QRect(0, boxOf(offset).top(), bytesLeft_ - character_.width(), character_.height()),
                             Qt::AlignRight | Qt::AlignVCenter, offsetText(offset));
        }
        if (offset >= tint.end) {
            tint = tintAt(offset);
        }
        paintByte(painter, offset, tint.colour, offset + 1 == tint.end);
    }
}

void HexView::paintByte(QPainter& painter, int64_t offset, const QColor& tint, bool endsRun) const
{
    const uint8_t byte = bytes_[offset];
    const QRect box = boxOf(offset);
    const QRect letter({textLeft_ + static_cast<int>(offset % perRow_) * character_.width(), box.top()}, character_);
    const QColor selected = mix(theme().selection, theme().accent, 0.25);
    if (const QColor ground = selection_.contains(offset) ? selected : tint; ground.isValid()) {
        painter.fillRect(box.adjusted(0, 0, endsRun ? -2 : 0, -1), ground);
    }
    if (selection_.contains(offset)) {
        painter.fillRect(letter, theme().selection);
    }
    painter.setPen(byte == 0 && !selection_.contains(offset) ? theme().mutedText : theme().text);
    painter.drawText(box.adjusted(0, 0, -character_.width() / 2, 0), Qt::AlignRight | Qt::AlignVCenter,
                     byteText(offset));
    const bool isLetter = byte >= ' ' && byte <= '~';
    painter.setPen(isLetter ? theme().mutedText : theme().border);
    painter.drawText(letter, Qt::AlignCenter, QString(isLetter ? QChar(byte) : QChar(u'·')));
    if (offset == cursor_) {
        painter.setPen(theme().accent);
        painter.drawRect(box.adjusted(0, 0, -1, -2));
    }
}

void HexView::resizeEvent(QResizeEvent* /*event*/)
{
    measure();
}

void HexView::mousePressEvent(QMouseEvent* event)
{
    const std::optional<int64_t> offset = offsetAt(event->pos());
    if (offset && (event->button() == Qt::LeftButton || !selection_.contains(*offset))) {
        moveTo(*offset, event->modifiers().testFlag(Qt::ShiftModifier));
    }
}

void HexView::mouseMoveEvent(QMouseEvent* event)
{
    const std::optional<int64_t> offset = offsetAt(event->pos());
    if (offset && *offset != cursor_ && event->buttons().testFlag(Qt::LeftButton)) {
        moveTo(*offset, true);
    }
    hovered(offset);
}

void HexView::keyPressEvent(QKeyEvent* event)
{
    const int64_t from = cursor_ >= 0 ? cursor_ : firstRow() * perRow_;
    if (const auto to = moved(*event, from / perRow_, from % perRow_)) {
        moveTo(to->first * perRow_ + to->second, event->modifiers().testFlag(Qt::ShiftModifier));
    } else {
        event->ignore();
    }
}

void HexView::leaveEvent(QEvent* /*event*/)
{
    hovered({});
}

} // namespace tensorstep::ui
