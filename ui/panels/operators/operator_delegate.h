#pragma once

#include <QStyledItemDelegate>

#include <functional>

namespace tensorstep::ui {

/// Paints a table's cell as a branch of a tree: indented, with an arrow for a group, and with a dim remark under it.
class OperatorDelegate : public QStyledItemDelegate {
public:
    static constexpr int kDepthRole = Qt::UserRole;
    /// Set only for a group.
    static constexpr int kCollapsedRole = Qt::UserRole + 1;
    /// The layer's name, or a group's size.
    static constexpr int kRemarkRole = Qt::UserRole + 2;

    /// `toggle(row)` is called for a click on an arrow.
    OperatorDelegate(std::function<void(int)> toggle, QObject* parent)
        : QStyledItemDelegate(parent), toggle_(std::move(toggle))
    {}

    static int rowHeight(const QFont& font);
    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;

protected:
    bool editorEvent(QEvent* event, QAbstractItemModel* model, const QStyleOptionViewItem& option,
                     const QModelIndex& index) override;

private:
    std::function<void(int)> toggle_;
};

} // namespace tensorstep::ui
