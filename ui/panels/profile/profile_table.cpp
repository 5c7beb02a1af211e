#include "ui/panels/profile/profile_table.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/overlays/metric.h"

#include <QHeaderView>

namespace tensorstep::ui {
namespace {

constexpr int kShareColumn = kTimeMetric + 2;

QStringList headings()
{
    QStringList headings = {QObject::tr("Operator")};
    for (const Metric& metric : metrics()) {
        headings << metric.heading;
    }
    return headings << QObject::tr("Share");
}

} // namespace

ProfileTable::ProfileTable() : rows_(new RowModel(headings(), std::bind_front(&ProfileTable::cell, this), this))
{
    nameControl(this, "profileTable", tr("Costs"));
    QTreeView::setModel(rows_);
    styleAsTable(this);
    setTextElideMode(Qt::ElideMiddle);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    header()->setSectionsClickable(true);
    header()->setSectionsMovable(false);
}

void ProfileTable::setContent(const Content& content)
{
    if (content == content_) {
        return;
    }
    rows_->setRowCount(0);
    content_ = content;
    sorted_.clear();
    if (!content.profile) {
        return;
    }
    for (const ProfileRow& row : content.byOperator ? content.profile->operators : content.profile->nodes) {
        sorted_.push_back(&row);
    }
    std::ranges::stable_sort(sorted_, std::greater(), metrics()[content.metric].value);
    rows_->setRowCount(static_cast<int>(sorted_.size()));
    setColumnHidden(kTimeMetric + 1, !content.profile->medianMilliseconds);
}

const ProfileRow* ProfileTable::currentRow() const
{
    return currentIndex().isValid() ? sorted_[currentIndex().row()] : nullptr;
}

void ProfileTable::point(std::optional<NodeId> node)
{
    const std::string name = node ? content_.model->codeOf(*node).name() : "";
    const auto found = std::ranges::find_if(sorted_, [&](const ProfileRow* row) {
        return node && (content_.byOperator ? content_.model->codeOf(row->id).name() == name : row->id == *node);
    });
    setCurrentIndex(rows_->index(static_cast<int>(found - sorted_.begin()), 0));
}

QString ProfileTable::titleOf(const ProfileRow& row) const
{
    return content_.byOperator ? toText(content_.model->codeOf(row.id).name()) + " ×" + QString::number(row.nodes)
                               : nodeTitle(*content_.model, row.id);
}

QVariant ProfileTable::cell(int row, int column, int role) const
{
    const ProfileRow& figures = *sorted_[row];
    if (column == 0 && role == Qt::SizeHintRole) {
        return QSize(0, fontMetrics().height() + 6);
    }
    if (column == 0) {
        return role == Qt::DisplayRole   ? QVariant(titleOf(figures))
               : role == Qt::ToolTipRole ? QVariant(ui::toolTip(titleOf(figures)))
                                         : QVariant();
    }
    const int index = column == kShareColumn ? content_.metric : column - 1;
    const Metric& metric = metrics()[index];
    const double value = figures.*metric.value;
    if (role == Qt::DisplayRole) {
        return value == 0 ? QString("–")
               : column == kShareColumn
                   ? QString::number(100 * value / content_.profile->total.*metric.value, 'f', 1) + " %"
                   : metric.format(value);
    }
    if (role == Qt::ForegroundRole && index != content_.metric) {
        return theme().mutedText;
    }
    return role == Qt::TextAlignmentRole ? QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter) : QVariant();
}

} // namespace tensorstep::ui
