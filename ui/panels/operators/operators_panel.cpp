#include "ui/panels/operators/operators_panel.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QTableView>
#include <QToolBar>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

enum Column : uint8_t { BreakpointColumn, StateColumn, NumberColumn, OperatorColumn };

std::string_view outputName(const Model& model, NodeId id)
{
    const std::vector<int>& outputs = model.at(id).outputs;
    return outputs.empty() || outputs[0] < 0 ? std::string_view() : model.at(TensorId{id.subgraph, outputs[0]}).name;
}

bool containsIgnoringCase(std::string_view text, std::string_view lowerCase)
{
    const auto same = [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; };
    return !std::ranges::search(text, lowerCase, same).empty();
}

} // namespace

OperatorsPanel::OperatorsPanel(Session& session)
    : Panel(session, "operators", tr("Operators")),
      filter_(new QLineEdit),
      table_(new QTableView),
      menu_(new QMenu(this)),
      rows_(new RowModel({"", "", "#", tr("Operator")}, std::bind_front(&OperatorsPanel::cell, this), this))
{
    nameControl(filter_, "operatorFilter", tr("Filter operators"),
                tr("Part of an operator or output name, a node number, \"flex\" or \"null\""));
    filter_->setPlaceholderText(tr("Filter"));
    filter_->setClearButtonEnabled(true);
    QToolBar* bar = makeControlBar(this);
    bar->addWidget(filter_);

    // A table rather than a tree: it does no work for each row, and there may be 100,000.
    nameControl(table_, "operatorList", tr("Operators in execution order"));
    table_->setModel(rows_);
    table_->setFrameShape(QFrame::NoFrame);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTabKeyNavigation(false);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setContextMenuPolicy(Qt::CustomContextMenu);
    table_->setIconSize({16, 16});
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setMinimumSectionSize(1);
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    table_->horizontalHeader()->hide();
    table_->horizontalHeader()->setMinimumSectionSize(1);
    table_->horizontalHeader()->setStretchLastSection(true);
    body().addWidget(bar);
    body().addWidget(table_);

    const auto relist = [this] {
        subgraph_ = -1;
        rows_->setRowCount(0);
        invalidate();
    };
    connect(filter_, &QLineEdit::textChanged, this, relist);
    connect(&session, &Session::engineChanged, this, relist);
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& chosen) {
                if (!updating_ && !chosen.isEmpty()) {
                    this->session().selection().selectNode(nodeAt(chosen.first().top()));
                }
            });
    connect(table_, &QTableView::clicked, this, [this](const QModelIndex& index) {
        if (index.column() == BreakpointColumn) {
            this->session().toggleBreakpoint(nodeAt(index.row()));
        }
    });
    connect(table_, &QWidget::customContextMenuRequested, this, &OperatorsPanel::showMenu);
    refreshOn(session, &Session::snapshotChanged);
    refreshOn(session, &Session::breakpointsChanged);
    refreshOn(session.selection(), &Selection::changed);
}

void OperatorsPanel::addActions(const Menus& menus)
{
    menu_->addActions({menus.shared.toggleBreakpoint, menus.shared.runToSelection, menus.shared.toggleWatch});
}

void OperatorsPanel::forgetModel()
{
    subgraph_ = -1;
    revealed_ = std::nullopt;
    rows_->setRowCount(0);
    filter_->clear();
}

void OperatorsPanel::refresh()
{
    if (subgraph_ != session().selection().subgraph()) {
        listNodes();
    }
    if (session().model()->subgraphs[subgraph_].operators.empty()) {
        showHint(tr("This subgraph has no operators."));
    }
    showSelection();
    table_->viewport()->update();
}

void OperatorsPanel::listNodes()
{
    rows_->setRowCount(0);
    subgraph_ = session().selection().subgraph();
    const Model& model = *session().model();
    const std::string wanted = filter_->text().trimmed().toLower().toStdString();
    const auto matches = [&](NodeId id) {
        return wanted.empty() || containsIgnoringCase(model.codeOf(id).name(), wanted) ||
               containsIgnoringCase(outputName(model, id), wanted) || std::to_string(id.node) == wanted ||
               (wanted == "null" && session().support(id).isNull());
    };
    nodes_.clear();
    const auto count = static_cast<int>(model.subgraphs[subgraph_].operators.size());
    for (int node = 0; node < count; ++node) {
        if (matches({subgraph_, node})) {
            nodes_.push_back(node);
        }
    }
    rows_->setRowCount(static_cast<int>(nodes_.size()));
    table_->setColumnWidth(BreakpointColumn, 22);
    table_->setColumnWidth(StateColumn, 22);
    table_->setColumnWidth(NumberColumn, fontMetrics().horizontalAdvance(QString::number(count)) + 14);
    revealed_ = std::nullopt;
}

void OperatorsPanel::showSelection()
{
    const std::optional<NodeId> selected = session().selection().node();
    if (selected == std::exchange(revealed_, selected)) {
        return;
    }
    updating_ = true;
    const auto found = selected ? std::ranges::find(nodes_, selected->node) : nodes_.end();
    if (found == nodes_.end()) {
        table_->clearSelection();
    } else {
        const auto row = static_cast<int>(found - nodes_.begin());
        table_->setCurrentIndex(rows_->index(row, OperatorColumn));
        // The row below too, which is the next node while stepping.
        table_->scrollTo(rows_->index(std::min(row + 1, rows_->rowCount() - 1), 0));
        table_->scrollTo(rows_->index(row, 0));
    }
    updating_ = false;
}

void OperatorsPanel::showMenu(const QPoint& position)
{
    if (table_->indexAt(position).isValid()) {
        menu_->popup(table_->viewport()->mapToGlobal(position));
    }
}

QVariant OperatorsPanel::cell(int row, int column, int role) const
{
    const NodeId id = nodeAt(row);
    const Model& model = *session().model();
    const Support& support = session().support(id);
    const NodeState state = session().snapshot()->stateOf(id);
    if (role == Qt::ToolTipRole) {
        return ui::toolTip(column == BreakpointColumn
                               ? tr("Click to set or clear a breakpoint")
                               : QStringList{nodeTitle(model, id) + ", " + stateName(state),
                                             toText(outputName(model, id)), toText(support.reason)}
                                     .join('\n')
                                     .trimmed());
    }
    if (role == Qt::BackgroundRole && state == NodeState::Next) {
        return mix(theme().surface, theme().next, 0.14);
    }
    const bool decoration = role == Qt::DecorationRole;
    switch (column) {
    case BreakpointColumn:
        return decoration && session().hasBreakpoint(id) ? icon("breakpoint", &Theme::error) : QVariant();
    case StateColumn:
        if (role == Qt::AccessibleTextRole) {
            return stateName(state);
        }
        return decoration ? stateIcon(state) : QVariant();
    case NumberColumn:
        if (role == Qt::TextAlignmentRole) {
            return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
        }
        if (role == Qt::ForegroundRole) {
            return theme().mutedText;
        }
        return role == Qt::DisplayRole ? id.node : QVariant();
    default:
        if (decoration && (support.isNull() || support.stock == StockKind::Flex)) {
            return support.isNull() ? icon("null", &Theme::error) : icon("flex", &Theme::flex);
        }
        return role == Qt::DisplayRole ? toText(model.codeOf(id).name()) : QVariant();
    }
}

} // namespace tensorstep::ui
