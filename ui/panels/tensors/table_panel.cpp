#include "ui/panels/tensors/table_panel.h"

#include "ui/framework/byte_display/usage_bar.h"
#include "ui/framework/widgets/controls.h"
#include "ui/panels/tensors/sorted_table.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QToolBar>
#include <QTreeView>

namespace tensorstep::ui {

TablePanel::TablePanel(Session& session, const QString& id, const QString& title, MakeRows makeRows)
    : Panel(session, id, title), makeRows_(makeRows), table_(new SortedTable(this)), view_(new QTreeView)
{
    auto* filter = new QLineEdit;
    nameControl(filter, id + "Filter", tr("Filter"), tr("Keeps the rows that have all of these words"));
    filter->setPlaceholderText(tr("Filter"));
    filter->setClearButtonEnabled(true);
    QToolBar* controls = makeControlBar(this);
    controls->addWidget(filter);
    nameControl(view_, id + "Table", title);
    styleAsTable(view_);
    view_->setModel(table_);
    view_->setTextElideMode(Qt::ElideLeft);
    view_->header()->setSortIndicator(0, Qt::AscendingOrder);
    view_->setSortingEnabled(true);
    body().addWidget(controls);
    body().addWidget(view_, 1);

    connect(filter, &QLineEdit::textChanged, table_, &SortedTable::setFilter);
    connect(table_, &QAbstractItemModel::modelReset, this, [this] {
        followed_.reset();
        invalidate();
    });
    connect(view_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this] { choose(view_->selectionModel()->selectedRows().value(0)); });
    connect(view_, &QTreeView::clicked, this, &TablePanel::choose);
    connect(&listing_, &Job::failed, this, &TablePanel::showHint);
    refreshOn(session.selection(), &Selection::changed);
}

void TablePanel::refresh()
{
    if (table_->rows()) {
        showSelection();
    } else if (!listing_.isRunning()) {
        listing_.start([model = session().model(), make = makeRows_](const CancelFlag&) { return make(model); },
                       [this](TableRowsPtr rows) { showRows(std::move(rows)); });
    }
}

void TablePanel::forgetModel()
{
    listing_.cancel();
    table_->setRows(nullptr);
}

void TablePanel::showRows(TableRowsPtr rows)
{
    const int sorted = view_->header()->sortIndicatorSection();
    table_->setRows(std::move(rows));
    const int digit = fontMetrics().horizontalAdvance('0');
    for (int column = 0; column < table_->columnCount(); ++column) {
        view_->setColumnWidth(column, table_->columns()[column].width * digit + 12);
    }
    view_->sortByColumn(std::clamp(sorted, 0, table_->columnCount() - 1), view_->header()->sortIndicatorOrder());
}

void TablePanel::showSelection()
{
    const std::optional<TensorId> id = session().selection().tensor();
    if (std::exchange(followed_, id) == id) {
        return;
    }
    const QScopedValueRollback following(following_, true);
    const std::optional<int> item = id ? table_->rows()->itemOf(*id) : std::nullopt;
    const QModelIndex index = item ? table_->indexOf(*item) : QModelIndex();
    const QModelIndex leftmost = index.siblingAtColumn(std::max(view_->columnAt(0), 0));
    if (!view_->viewport()->rect().intersects(view_->visualRect(leftmost))) {
        view_->scrollTo(leftmost, QAbstractItemView::PositionAtCenter);
    }
    view_->setCurrentIndex(leftmost);
}

void TablePanel::choose(const QModelIndex& index)
{
    if (following_ || !index.isValid()) {
        return;
    }
    if (const std::optional<TensorId> id = table_->rows()->tensorOf(table_->itemAt(index.row()))) {
        followed_ = id;
        session().selection().selectTensor(*id);
    }
}

QJsonObject TablePanel::saveState() const
{
    return {{"sortColumn", view_->header()->sortIndicatorSection()},
            {"descending", view_->header()->sortIndicatorOrder() == Qt::DescendingOrder}};
}

void TablePanel::restoreState(const QJsonObject& state)
{
    view_->sortByColumn(std::max(state["sortColumn"].toInt(), 0),
                        state["descending"].toBool() ? Qt::DescendingOrder : Qt::AscendingOrder);
}

BuffersPanel::BuffersPanel(Session& session)
    : TablePanel(session, "buffers", tr("Buffers"), bufferRows), usage_(new UsageBar)
{
    nameControl(usage_, "fileUsage", tr("Where the file's bytes go"));
    body().insertWidget(0, usage_);
    connect(&measuring_, &Job::failed, &session, &Session::reportError);
}

void BuffersPanel::refresh()
{
    TablePanel::refresh();
    if (!std::exchange(measured_, true)) {
        measuring_.start(
            [model = session().model()](const CancelFlag& cancel) { return ByteMap(model, cancel).totals(); },
            [this](const UsageBar::Totals& totals) { usage_->setTotals(totals); });
    }
}

void BuffersPanel::forgetModel()
{
    TablePanel::forgetModel();
    measuring_.cancel();
    measured_ = false;
    usage_->setTotals({});
}

} // namespace tensorstep::ui
