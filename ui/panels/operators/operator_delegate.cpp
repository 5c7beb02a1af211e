#include "ui/panels/operators/operator_delegate.h"

#include "ui/framework/theme/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace tensorstep::ui {
namespace {

constexpr int kIndentPerLevel = 9;
constexpr int kArrowWidth = 16;
constexpr int kRemarkGap = 8;

/// Where a group has its arrow, and a node its icon.
QRect signRect(const QRect& cell, const QModelIndex& index)
{
    return {cell.left() + kIndentPerLevel * index.data(OperatorDelegate::kDepthRole).toInt(), cell.top(), kArrowWidth,
            cell.height()};
}

} // namespace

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
    QRect rest = option.rect.adjusted(0, 0, -3, 0);
    rest.setLeft((collapsed.isValid() || !icon.isNull() ? sign.right() : sign.left()) + 3);
    const auto write = [&](const QString& text, Qt::TextElideMode elision, const QColor& colour) {
        painter->setPen(colour);
        painter->drawText(rest, Qt::AlignVCenter | Qt::TextSingleLine,
                          option.fontMetrics.elidedText(text, elision, rest.width()));
        rest.setLeft(rest.left() + option.fontMetrics.horizontalAdvance(text) + kRemarkGap);
    };
    const bool isSelected = option.state.testFlag(QStyle::State_Selected);
    write(title, Qt::ElideRight, option.palette.color(isSelected ? QPalette::HighlightedText : QPalette::Text));
    if (rest.width() > 2 * kArrowWidth) {
        // The end of a path tells most.
        write(index.data(kRemarkRole).toString(), collapsed.isValid() ? Qt::ElideRight : Qt::ElideLeft,
              theme().mutedText);
    }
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
