#include "ui/panels/compare/comparison_tables.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>

namespace tensorstep::ui {
namespace {

using Kind = ComparisonTable::Kind;

constexpr int kSortRole = Qt::UserRole;

struct Cell {
    QString text;
    /// What it sorts by, if not by its text.
    std::optional<double> order = {};
    bool isNumber = false;
};

Cell numberCell(double value, const QString& text)
{
    return {text, value, true};
}

Cell snrCell(std::optional<double> snr)
{
    return numberCell(snr.value_or(std::numeric_limits<double>::infinity()),
                      snr ? QString::fromStdString(formatSnr(*snr)) : QString());
}

Cell nodeCell(const ComparedSide& side, std::optional<NodeId> node)
{
    return node && node->node >= 0 ? Cell{nodeTitle(*side.model, *node), node->node} : Cell{{}, -1};
}

QStringList headersOf(Kind kind)
{
    switch (kind) {
    case Kind::Tensors:
        return {QObject::tr("Node"),   QObject::tr("SNR"),       QObject::tr("SNR alone"),
                QObject::tr("Cosine"), QObject::tr("Max error"), QObject::tr("Saturated"),
                QObject::tr("Levels"), QObject::tr("In B"),      QObject::tr("Tensor")};
    case Kind::Changes: return {QObject::tr("Kind"), QObject::tr("In A"), QObject::tr("In B"), QObject::tr("Change")};
    case Kind::Unmatched: return {QObject::tr("Side"), QObject::tr("Node"), QObject::tr("Why"), QObject::tr("Tensor")};
    case Kind::Samples: break;
    }
    return {QObject::tr("Input"), QObject::tr("SNR of the outputs"), QObject::tr("Skipped because")};
}

QStringList tensorColumnTips()
{
    return {
        QObject::tr("The node of A that computes the tensor"),
        QObject::tr("Signal-to-noise ratio of B against A: higher is closer, and at 20 dB the error is a tenth of the "
                    "signal. It includes the error of all nodes before."),
        QObject::tr("The SNR when this node alone runs, on A's values: only the error that it adds itself"),
        QObject::tr("1 when A and B point the same way, whatever their size"),
        QObject::tr("The largest difference between two elements, in real values"),
        QObject::tr("The share of B's elements that are stuck at an end of their quantized range"),
        QObject::tr("How many different stored numbers B uses"),
        QObject::tr("The node of B that matches")};
}

std::vector<Cell> cellsOf(const Comparison& comparison, const ComparisonRow& row)
{
    const bool quantized = row.levels > 0;
    return {
        row.node < 0 ? Cell{QObject::tr("input"), -1} : nodeCell(comparison.a, row.nodeId()),
        snrCell(row.total.snrDb()),
        snrCell(row.own.isMeasured() ? std::optional(row.own.snrDb()) : std::nullopt),
        numberCell(row.total.cosine(), QString::number(row.total.cosine(), 'f', 4)),
        numberCell(row.total.maxAbs(), QString::number(row.total.maxAbs(), 'g', 3)),
        numberCell(row.saturatedShare(), quantized ? QString::number(100 * row.saturatedShare(), 'f', 1) + '%' : ""),
        numberCell(static_cast<double>(row.levelsUsed), quantized ? QString::number(row.levelsUsed) : ""),
        {row.nodeB < 0 ? "" : QString("#%1").arg(row.nodeB), row.nodeB},
        {QString("t%1 ").arg(row.tensor) + toText(comparison.infoOf(row).name), row.tensor}};
}

std::vector<Cell> cellsOf(const Comparison& comparison, const Change& change)
{
    return {{QString::fromStdString(toString(change.kind)).replace('_', ' ')},
            nodeCell(comparison.a, change.nodeA),
            nodeCell(comparison.b, change.nodeB),
            {toMessage(change.text)}};
}

std::vector<Cell> cellsOf(const Comparison& comparison, const Unmatched& entry)
{
    const ComparedSide& side = entry.inA ? comparison.a : comparison.b;
    return {{entry.inA ? "A" : "B"},
            nodeCell(side, NodeId{entry.subgraph, entry.node}),
            {toText(entry.reason)},
            {(entry.tensor < 0 ? QString() : QString("t%1 ").arg(entry.tensor)) + toText(entry.name), entry.tensor}};
}

std::vector<Cell> cellsOf(const Comparison& comparison, Kind kind, int entry)
{
    switch (kind) {
    case Kind::Tensors: return cellsOf(comparison, comparison.rows[entry]);
    case Kind::Changes: return cellsOf(comparison, comparison.changes[entry]);
    case Kind::Unmatched: return cellsOf(comparison, comparison.unmatched[entry]);
    case Kind::Samples: break;
    }
    const ComparedSample& sample = comparison.samples[entry];
    return {{sample.name.empty() ? QObject::tr("The current input") : toText(sample.name)},
            snrCell(sample.outputSnrDb),
            {toText(sample.problem)}};
}

} // namespace

ComparisonTable::ComparisonTable(const ComparisonRunner& runner, Kind kind)
    : runner_(&runner),
      kind_(kind),
      entries_(new RowModel(
          headersOf(kind), [this](int entry, int column, int role) { return cell(entry, column, role); }, this))
{
    if (kind == Kind::Tensors) {
        entries_->setHeaderTips(tensorColumnTips());
    }
    auto* sorted = new QSortFilterProxyModel(this);
    sorted->setSourceModel(entries_);
    sorted->setSortRole(kSortRole);
    QTreeView::setModel(sorted);
    styleAsTable(this);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    if (kind == Kind::Samples) {
        connect(this, &QTreeView::activated, this, [this, sorted](const QModelIndex& index) {
            runner_->openSample(shown_->samples[sorted->mapToSource(index).row()]);
        });
    }
}

int ComparisonTable::entryCount() const
{
    if (!shown_) {
        return 0;
    }
    const std::array counts{shown_->rows.size(), shown_->changes.size(), shown_->unmatched.size(),
                            shown_->samples.size()};
    return static_cast<int>(counts.at(static_cast<size_t>(kind_)));
}

void ComparisonTable::reload()
{
    if (shown_ == runner_->result()) {
        return;
    }
    const QScopedValueRollback guard(following_, true);
    entries_->setRowCount(0);
    shown_ = runner_->result();
    entries_->setRowCount(entryCount());
    for (int column = 0; column + 1 < entries_->columnCount(); ++column) {
        resizeColumnToContents(column);
    }
}

QVariant ComparisonTable::cell(int entry, int column, int role) const
{
    const bool faulty = kind_ == Kind::Tensors && shown_->rows[entry].faulty;
    const auto content = [&] { return cellsOf(*shown_, kind_, entry)[column]; };
    switch (role) {
    case Qt::DisplayRole: return content().text;
    case Qt::ToolTipRole: return ui::toolTip(content().text);
    case Qt::TextAlignmentRole:
        return QVariant::fromValue((content().isNumber ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
    case Qt::ForegroundRole: return faulty ? QVariant(theme().error) : QVariant();
    case Qt::DecorationRole: return faulty && column == 0 ? QVariant(icon("warning", &Theme::error)) : QVariant();
    case kSortRole: {
        const Cell sorted = content();
        return sorted.order ? QVariant(*sorted.order) : QVariant(sorted.text);
    }
    default: return {};
    }
}

void ComparisonTable::showEntry(int entry)
{
    const QScopedValueRollback guard(following_, true);
    const QModelIndex index = static_cast<QSortFilterProxyModel*>(model())->mapFromSource(entries_->index(entry, 0));
    if (index.row() != currentIndex().row()) {
        setCurrentIndex(index);
    }
}

void ComparisonTable::currentChanged(const QModelIndex& current, const QModelIndex& previous)
{
    QTreeView::currentChanged(current, previous);
    if (!following_ && current.isValid() && shown_ == runner_->result()) {
        choose(static_cast<QSortFilterProxyModel*>(model())->mapToSource(current).row());
    }
}

void ComparisonTable::choose(int entry) const
{
    Selection& selection = runner_->session().selection();
    if (kind_ == Kind::Tensors) {
        runner_->select(shown_->rows[entry]);
    } else if (kind_ == Kind::Changes) {
        const Change& change = shown_->changes[entry];
        if (change.tensorA) {
            selection.go({change.tensorA->subgraph, change.nodeA, change.tensorA});
        } else if (change.nodeA) {
            selection.selectNode(*change.nodeA);
        }
    } else if (kind_ == Kind::Unmatched && shown_->unmatched[entry].inA) {
        selection.selectTensor({shown_->unmatched[entry].subgraph, shown_->unmatched[entry].tensor});
    }
}

} // namespace tensorstep::ui
