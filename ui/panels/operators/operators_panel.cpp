#include "ui/panels/operators/operators_panel.h"

#include "core/base/text.h"
#include "core/model/names.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/graph_view.h"
#include "ui/panels/operators/operator_delegate.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenu>
#include <QScrollBar>
#include <QTableView>
#include <QToolBar>
#include <QVBoxLayout>

#include <ranges>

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

OperatorsPanel::OperatorsPanel(Session& session, GraphView& graph)
    : Panel(session, "operators", tr("Operators")),
      graph_(&graph),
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
    table_->setItemDelegateForColumn(OperatorColumn, new OperatorDelegate([this](int row) { toggle(row); }, this));
    table_->installEventFilter(this);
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
    table_->verticalHeader()->setDefaultSectionSize(OperatorDelegate::rowHeight(font()));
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
                if (updating_ || chosen.isEmpty()) {
                    return;
                }
                Selection& selection = this->session().selection();
                const int row = chosen.first().top();
                if (listed_[row].group < 0) {
                    selection.selectNode(nodeAt(row));
                } else if (scene_ == groupedScene()) {
                    selection.go(graph_->placeOf(listed_[row].group));
                }
            });
    connect(table_, &QTableView::clicked, this, [this](const QModelIndex& index) {
        if (index.column() == BreakpointColumn) {
            this->session().toggleBreakpoint(nodeAt(index.row()));
        }
    });
    connect(table_, &QTableView::activated, this, [this](const QModelIndex& index) { toggle(index.row()); });
    connect(table_, &QWidget::customContextMenuRequested, this, &OperatorsPanel::showMenu);
    refreshOn(graph.canvas(), &GraphCanvas::sceneChanged);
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
    scene_ = nullptr;
    filter_->clear();
}

void OperatorsPanel::refresh()
{
    if (subgraph_ != session().selection().subgraph() || scene_ != groupedScene()) {
        listRows();
    }
    if (session().model()->subgraphs[subgraph_].operators.empty()) {
        showHint(tr("This subgraph has no operators."));
    }
    showSelection();
    table_->viewport()->update();
}

layout::ScenePtr OperatorsPanel::groupedScene() const
{
    const layout::ScenePtr& scene = graph_->canvas().scene();
    return scene && scene->options.grouping.isByStructure && filter_->text().trimmed().isEmpty() ? scene : nullptr;
}

void OperatorsPanel::listRows()
{
    const bool staysInTree = scene_ && subgraph_ == session().selection().subgraph();
    const int position = staysInTree ? table_->verticalScrollBar()->value() : 0;
    rows_->setRowCount(0);
    subgraph_ = session().selection().subgraph();
    scene_ = groupedScene();
    listed_.clear();
    if (scene_) {
        listTree();
    } else {
        listMatches();
    }
    rows_->setRowCount(static_cast<int>(listed_.size()));
    const size_t count = session().model()->subgraphs[subgraph_].operators.size();
    table_->setColumnWidth(BreakpointColumn, 22);
    table_->setColumnWidth(StateColumn, 22);
    table_->setColumnWidth(NumberColumn, fontMetrics().horizontalAdvance(QString::number(count)) + 14);
    table_->doItemsLayout();
    table_->verticalScrollBar()->setValue(position);
    revealed_ = std::nullopt;
}

void OperatorsPanel::listTree()
{
    const layout::Grouping& grouping = scene_->options.grouping;
    outline_ = layout::Outline(grouping, static_cast<int>(scene_->subgraph().operators.size()));
    std::vector<Row> pending;
    const auto enter = [&](int group, int depth) {
        for (const int member : outline_.inside(group) | std::views::reverse) {
            pending.push_back({outline_.members[member], depth});
        }
    };
    for (enter(-1, 0); !pending.empty();) {
        const Row row = listed_.emplace_back(pending.back());
        pending.pop_back();
        if (row.group >= 0 && !grouping.groups[row.group].collapsed) {
            enter(row.group, row.depth + 1);
        }
    }
}

void OperatorsPanel::listMatches()
{
    const Model& model = *session().model();
    const std::string wanted = filter_->text().trimmed().toLower().toStdString();
    const auto matches = [&](NodeId id) {
        return wanted.empty() || containsIgnoringCase(model.codeOf(id).name(), wanted) ||
               containsIgnoringCase(outputName(model, id), wanted) ||
               containsIgnoringCase(layerNameOf(model, id), wanted) || std::to_string(id.node) == wanted ||
               (wanted == "null" && session().support(id).isNull());
    };
    const auto count = static_cast<int>(model.subgraphs[subgraph_].operators.size());
    for (int node = 0; node < count; ++node) {
        if (matches({subgraph_, node})) {
            listed_.push_back({{.node = node}});
        }
    }
}

/// The selected row, or that of the collapsed group that hides it; or -1.
int OperatorsPanel::rowOfSelection() const
{
    const std::optional<NodeId> node = session().selection().node();
    const int group = scene_ ? graph_->selectedGroup() : -1;
    const std::vector<int> path =
        scene_ ? scene_->options.grouping.pathTo(node ? scene_->options.grouping.around(node->node) : group)
               : std::vector<int>();
    const auto found = std::ranges::find_if(listed_, [&](const Row& row) {
        if (row.group < 0) {
            return node && row.node == node->node;
        }
        return row.group == group ||
               (scene_->options.grouping.groups[row.group].collapsed && std::ranges::count(path, row.group) > 0);
    });
    return found == listed_.end() ? -1 : static_cast<int>(found - listed_.begin());
}

void OperatorsPanel::toggle(int row)
{
    if (const int group = listed_[row].group; group >= 0 && scene_ == groupedScene()) {
        graph_->setCollapsed(group, !scene_->options.grouping.groups[group].collapsed);
    }
}

bool OperatorsPanel::eventFilter(QObject* watched, QEvent* event)
{
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    const QModelIndex current = table_->currentIndex().siblingAtColumn(OperatorColumn);
    if ((key != Qt::Key_Left && key != Qt::Key_Right) || !current.isValid()) {
        return Panel::eventFilter(watched, event);
    }
    if (current.data(OperatorDelegate::kCollapsedRole) == QVariant(key == Qt::Key_Right)) {
        toggle(current.row());
    } else if (int parent = current.row(); key == Qt::Key_Left && listed_[parent].depth > 0) {
        while (listed_[parent].depth >= listed_[current.row()].depth) {
            --parent;
        }
        table_->setCurrentIndex(current.siblingAtRow(parent));
    }
    return true;
}

void OperatorsPanel::showSelection()
{
    const Place& selected = session().selection().place();
    if (selected == std::exchange(revealed_, selected)) {
        return;
    }
    updating_ = true;
    if (const int row = rowOfSelection(); row < 0) {
        table_->clearSelection();
    } else {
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

NodeState OperatorsPanel::stateOf(const Row& row) const
{
    const Snapshot& snapshot = *session().snapshot();
    if (row.group < 0) {
        return snapshot.stateOf({subgraph_, row.node});
    }
    const Frame* frame = snapshot.execution.frameOf(subgraph_);
    const int next = frame != nullptr ? frame->next : 0;
    const int last = outline_.lastNodes[row.group];
    return snapshot.stateOf({subgraph_, next < last && scene_->options.grouping.holds(row.group, next) ? next : last});
}

bool OperatorsPanel::hasBreakpoint(const Row& row) const
{
    if (row.group < 0) {
        return session().hasBreakpoint({subgraph_, row.node});
    }
    const layout::Grouping& grouping = scene_->options.grouping;
    return grouping.groups[row.group].collapsed &&
           std::ranges::any_of(session().breakpoints(), [&](const Breakpoint& each) {
               return each.enabled && each.node && each.node->subgraph == subgraph_ &&
                      session().model()->contains(*each.node) && grouping.holds(row.group, each.node->node);
           });
}

QString OperatorsPanel::tipOf(int row) const
{
    const NodeId id = nodeAt(row);
    const Model& model = *session().model();
    if (const int group = listed_[row].group; group >= 0) {
        return QStringList{titleCell(row, Qt::DisplayRole).toString(),
                           titleCell(row, OperatorDelegate::kRemarkRole).toString(),
                           toText(scene_->options.grouping.groups[group].note)}
            .join('\n');
    }
    return QStringList{nodeTitle(model, id) + ", " + stateName(stateOf(listed_[row])), toText(outputName(model, id)),
                       toText(session().support(id).reason)}
        .join('\n');
}

QVariant OperatorsPanel::titleCell(int row, int role) const
{
    const NodeId id = nodeAt(row);
    const int index = listed_[row].group;
    const layout::Grouping::Group* group = index >= 0 ? &scene_->options.grouping.groups[index] : nullptr;
    const Support& support = session().support(id);
    switch (role) {
    case Qt::DisplayRole: return toText(group != nullptr ? group->name : session().model()->codeOf(id).name());
    case Qt::DecorationRole:
        if (group == nullptr && (support.isNull() || support.stock == StockKind::Flex)) {
            return support.isNull() ? icon("null", &Theme::error) : icon("flex", &Theme::flex);
        }
        return {};
    case Qt::AccessibleDescriptionRole:
    case OperatorDelegate::kRemarkRole:
        return group != nullptr ? toText(countOf(outline_.nodeCounts[index], "operator"))
                                : toText(layerNameOf(*session().model(), id));
    case OperatorDelegate::kDepthRole: return listed_[row].depth;
    case OperatorDelegate::kCollapsedRole: return group != nullptr ? group->collapsed : QVariant();
    default: return {};
    }
}

QVariant OperatorsPanel::cell(int row, int column, int role) const
{
    const NodeState state = stateOf(listed_[row]);
    if (role == Qt::ToolTipRole) {
        return ui::toolTip(column == BreakpointColumn ? tr("Click to set or clear a breakpoint")
                                                      : tipOf(row).trimmed());
    }
    if (role == Qt::BackgroundRole && state == NodeState::Next) {
        return mix(theme().surface, theme().next, 0.14);
    }
    const bool decoration = role == Qt::DecorationRole;
    switch (column) {
    case BreakpointColumn:
        return decoration && hasBreakpoint(listed_[row]) ? icon("breakpoint", &Theme::error) : QVariant();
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
        return role == Qt::DisplayRole ? listed_[row].node : QVariant();
    default: return titleCell(row, role);
    }
}

} // namespace tensorstep::ui
