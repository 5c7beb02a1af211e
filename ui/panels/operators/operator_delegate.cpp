#include "ui/panels/operators/operator_delegate.h"

#include "ui/framework/theme/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace tensorstep::ui {
namespace {

constexpr int kIndentPerLevel = 9;
constexpr int kArrowWidth = 16;
constexpr int kRowPadding = 2;

QFont remarkFont(QFont font)
{
    font.setPixelSize(QFontInfo(font).pixelSize() * 5 / 6);
    return font;
}

/// Where a group has its arrow, and a node its icon.
QRect signRect(const QRect& cell, const QModelIndex& index)
{
    return {cell.left() + kIndentPerLevel * index.data(OperatorDelegate::kDepthRole).toInt(), cell.top(), kArrowWidth,
            cell.height()};
}

} // namespace

int OperatorDelegate::rowHeight(const QFont& font)
{
    return QFontMetrics(font).height() + QFontMetrics(remarkFont(font)).height() + 2 * kRowPadding;
}

void OperatorDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const
{
    QStyleOptionViewItem cell = option;
    initStyleOption(&cell, index);
    const QString title = std::exchange(cell.text, {});
    const QIcon icon = std::exchange(cell.icon, {});
    const QStyle* style = option.widget->style();
    style->drawControl(QStyle::CE_ItemViewItem, &cell, painter, option.widget);

    const QRect sign = signRect(option.rect, index);
    const QVariant collapsed = index.data(kCollapsedRole);
    painter->save();
    painter->setClipRect(option.rect);
    if (collapsed.isValid()) {
        QStyleOption arrow = option;
        arrow.rect = sign.adjusted(3, 0, -3, 0);
        style->drawPrimitive(collapsed.toBool() ? QStyle::PE_IndicatorArrowRight : QStyle::PE_IndicatorArrowDown,
                             &arrow, painter, option.widget);
    }
    icon.paint(painter, sign);
    QRect line = option.rect.adjusted(0, kRowPadding, -3, 0);
    line.setLeft((collapsed.isValid() || !icon.isNull() ? sign.right() : sign.left()) + 3);
    const auto write = [&](const QString& text, const QFont& font, Qt::TextElideMode elision, const QColor& colour) {
        const QFontMetrics metrics(font);
        painter->setFont(font);
        painter->setPen(colour);
        painter->drawText(line, Qt::AlignTop | Qt::TextSingleLine, metrics.elidedText(text, elision, line.width()));
        line.setTop(line.top() + metrics.height());
    };
    const QString remark = index.data(kRemarkRole).toString();
    if (remark.isEmpty()) {
        line.setTop(option.rect.center().y() + 1 - option.fontMetrics.height() / 2);
    }
    const bool isSelected = option.state.testFlag(QStyle::State_Selected);
    write(title, option.font, Qt::ElideRight,
          option.palette.color(isSelected ? QPalette::HighlightedText : QPalette::Text));
    // The end of a path tells most.
    write(remark, remarkFont(option.font), Qt::ElideLeft, theme().mutedText);
    painter->restore();
}

bool OperatorDelegate::editorEvent(QEvent* event, QAbstractItemModel* /*model*/, const QStyleOptionViewItem& option,
                                   const QModelIndex& index)
{
    const bool pressesArrow = event->type() == QEvent::MouseButtonPress && index.data(kCollapsedRole).isValid() &&
                              signRect(option.rect, index).contains(static_cast<QMouseEvent*>(event)->pos());
    if (pressesArrow) {
        toggle_(index.row());
    }
    return pressesArrow;
}

} // namespace tensorstep::ui
