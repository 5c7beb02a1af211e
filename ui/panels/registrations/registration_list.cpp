#include "ui/panels/registrations/registration_list.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

constexpr int kColumns = 3;

QString statusOf(const OperatorGroup& group)
{
    if (group.support.isNull()) {
        return QObject::tr("null");
    }
    return group.nodeDefProblem.empty() ? toText(toString(group.support.runner)) : QObject::tr("fails");
}

} // namespace

void RegistrationList::setReport(std::optional<RegistrationReport> report)
{
    beginResetModel();
    report_ = std::move(report);
    rows_.clear();
    if (report_) {
        const auto add = [&](Kind kind, int64_t first, int64_t end) {
            for (int64_t index = first; index < end; ++index) {
                rows_.push_back({kind, static_cast<int>(index)});
            }
        };
        const std::vector<OperatorGroup>& groups = report_->groups;
        const int64_t problems = std::ranges::count_if(groups, &OperatorGroup::hasProblem);
        add(Kind::Summary, 0, 1);
        add(Kind::ModelRefusal, 0, std::ssize(report_->modelRefusals));
        add(Kind::BlockingCode, 0, std::ssize(report_->blockingCodes));
        add(Kind::Group, 0, problems);
        add(Kind::FlexPartition, 0, std::ssize(report_->flexPartitions));
        add(Kind::DelegatePartition, 0, std::ssize(report_->delegatePartitions));
        add(Kind::Group, problems, std::ssize(groups));
    }
    endResetModel();
}

int RegistrationList::rowOf(NodeId id) const
{
    const auto found = std::ranges::find_if(rows_, [&](Row row) {
        return row.kind == Kind::Group && std::ranges::binary_search(report_->groups[row.index].nodes, id);
    });
    return found != rows_.end() ? static_cast<int>(found - rows_.begin()) : 0;
}

const Partition& RegistrationList::partitionOf(Row row) const
{
    return row.kind == Kind::FlexPartition ? report_->flexPartitions[row.index]
                                           : report_->delegatePartitions[row.index];
}

std::vector<NodeId> RegistrationList::nodesOf(Row row) const
{
    if (row.kind == Kind::Group) {
        return report_->groups[row.index].nodes;
    }
    std::vector<NodeId> nodes;
    if (row.kind == Kind::FlexPartition || row.kind == Kind::DelegatePartition) {
        const Partition& partition = partitionOf(row);
        for (const int node : partition.nodes) {
            nodes.push_back({partition.subgraph, node});
        }
    }
    return nodes;
}

int RegistrationList::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int RegistrationList::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : kColumns;
}

/// Numbered within its subgraph, as in the graph.
QString RegistrationList::partitionTitle(Row row) const
{
    const bool isFlex = row.kind == Kind::FlexPartition;
    const int subgraph = partitionOf(row).subgraph;
    const auto firstOf = [&](const auto& all) {
        return std::ranges::lower_bound(all, subgraph, {}, &Partition::subgraph) - all.begin();
    };
    const auto number = row.index - (isFlex ? firstOf(report_->flexPartitions) : firstOf(report_->delegatePartitions));
    return tr("%1 partition %2").arg(isFlex ? "Flex" : toText(report_->delegateName())).arg(number) +
           (subgraph > 0 ? tr(" of subgraph %1").arg(subgraph) : QString());
}

QStringList RegistrationList::cellsOf(Row row) const
{
    switch (row.kind) {
    case Kind::Summary: return {tr("All nodes"), QString::number(report_->counts.nodes), {}};
    case Kind::ModelRefusal: return {tr("The whole model"), {}, {}};
    case Kind::Group: {
        const OperatorGroup& group = report_->groups[row.index];
        const QString version = group.code.version != 1 ? QString(" v%1").arg(group.code.version) : QString();
        return {toText(group.code.name()) + version, QString::number(group.nodes.size()), statusOf(group)};
    }
    case Kind::BlockingCode: return {toText(report_->blockingCodes[row.index].code.name()), "0", tr("unused")};
    default: return {partitionTitle(row), QString::number(partitionOf(row).nodes.size()), {}};
    }
}

QVariant RegistrationList::iconOf(Row row) const
{
    if (row.kind == Kind::ModelRefusal && !report_->modelRefusals[row.index].stopsModel()) {
        return icon("warning", &Theme::warning);
    }
    if (row.kind == Kind::BlockingCode || row.kind == Kind::ModelRefusal) {
        return icon("error", &Theme::error);
    }
    if (row.kind != Kind::Group) {
        return icon("note", &Theme::mutedText);
    }
    const OperatorGroup& group = report_->groups[row.index];
    if (group.support.isNull() || !group.nodeDefProblem.empty()) {
        return icon(group.support.isNull() ? "null" : "error", &Theme::error);
    }
    if (group.support.stock == StockKind::Flex) {
        return icon("flex", &Theme::flex);
    }
    if (group.refusal && group.refusal->stopsModel()) {
        return icon("error", &Theme::error);
    }
    return group.hasProblem() ? icon("warning", &Theme::warning) : icon("done", &Theme::done);
}

QVariant RegistrationList::data(const QModelIndex& index, int role) const
{
    const Row row = rows_[index.row()];
    switch (role) {
    case Qt::DisplayRole: return cellsOf(row)[index.column()];
    case Qt::DecorationRole: return index.column() == 0 ? iconOf(row) : QVariant();
    case Qt::ToolTipRole: return toolTip(cellsOf(row)[0]);
    default: return {};
    }
}

QVariant RegistrationList::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) {
        return {};
    }
    return QStringList{tr("Operator"), tr("Nodes"), tr("Runner")}.value(section);
}

} // namespace tensorstep::ui
