#include "ui/panels/variables/variables_panel.h"

#include "core/analysis/sequence/trace.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"
#include "ui/framework/widgets/value_text.h"

#include <QAction>
#include <QToolBar>
#include <QTreeView>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

QString kindName(StateKind kind)
{
    switch (kind) {
    case StateKind::VariableTensor: return Panel::tr("variable tensor");
    case StateKind::ResourceVariable: return Panel::tr("resource variable");
    case StateKind::HashTable: return Panel::tr("hash table");
    case StateKind::Initialized: return Panel::tr("has run once");
    case StateKind::RandomStream: return Panel::tr("random stream");
    case StateKind::NodeMemory: return Panel::tr("operator state");
    }
    return {};
}

} // namespace

VariablesPanel::VariablesPanel(Session& session)
    : Panel(session, "variables", tr("Variables")),
      model_(new RowModel(
          {tr("Name"), tr("Value"), tr("Type"), tr("Kind")},
          [this](int row, int column, int role) -> QVariant {
              if (role == Qt::ToolTipRole) {
                  return ui::toolTip(rows_[row].cells.join('\n'));
              }
              return role == Qt::DisplayRole ? rows_[row].cells[column] : QVariant();
          },
          this)),
      bar_(makeControlBar(this))
{
    auto* list = new QTreeView;
    nameControl(list, "variableList", tr("Variables"));
    list->setModel(model_);
    styleAsTable(list);
    list->setColumnWidth(0, 130);
    bar_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    body().addWidget(bar_);
    body().addWidget(list);
    connect(list, &QTreeView::clicked, this, [this](const QModelIndex& index) {
        if (const std::optional<TensorId> tensor = rows_[index.row()].tensor) {
            this->session().selection().selectTensor(*tensor);
        }
    });
    history_ = makeAction(this,
                          {"variableHistory", tr("Variable &History"),
                           tr("Plot the chosen variable over the invocations"), icon("watch")},
                          [this, list] {
                              if (!rows_.empty()) {
                                  this->session().showHistory(rows_[std::max(list->currentIndex().row(), 0)].key);
                              }
                          });
    history_->setIconText(tr("History"));
    connect(list, &QTreeView::activated, history_, &QAction::trigger);
    connect(&job_, &Job::failed, this, &VariablesPanel::showHint);
    refreshOn(session, &Session::snapshotChanged);
}

void VariablesPanel::addActions(const Menus& menus)
{
    bar_->addActions({history_, menus.shared.invokeAgain, menus.shared.restart});
    menus.debug->addAction(history_);
}

void VariablesPanel::forgetModel()
{
    job_.cancel();
    showRows({});
}

void VariablesPanel::refresh()
{
    job_.start([snapshot = session().snapshot()](const CancelFlag&) { return rowsOf(*snapshot); },
               [this](std::vector<Row> rows) { showRows(std::move(rows)); });
}

void VariablesPanel::showRows(std::vector<Row> rows)
{
    if (rows.size() != rows_.size()) {
        model_->setRowCount(0);
    }
    rows_ = std::move(rows);
    model_->setRowCount(static_cast<int>(rows_.size()));
    if (rows_.empty()) {
        showHint(tr("No state so far. Variables and hash tables appear here as the model writes them."));
    }
}

std::vector<VariablesPanel::Row> VariablesPanel::rowsOf(const Snapshot& snapshot)
{
    const Model& model = *snapshot.model;
    State state = snapshot.execution.state ? *snapshot.execution.state : State();
    std::vector<Row> rows;
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        for (TensorId id{subgraph, 0}; model.contains(id); ++id.tensor) {
            if (!model.at(id).isVariable) {
                continue;
            }
            const auto stored = state.extract(variableKey(id));
            const Tensor value =
                snapshot.computedValue(id) || !stored ? snapshot.computedValue(id) : stored.mapped().tensors[0];
            if (value) {
                rows.push_back({{tensorNumber(id) + " " + toText(model.at(id).name),
                                 valueDigest(value, RealMapping::ofValue(model, id, value)),
                                 typeAndShape(value.type(), value.shape()), kindName(StateKind::VariableTensor)},
                                id,
                                variableKey(id)});
            }
        }
    }
    for (const auto& [key, entry] : state) {
        QStringList values;
        QStringList types;
        for (const Tensor& value : entry.tensors) {
            values << valueDigest(value, mappingOfVariable(model, key, snapshot.execution));
            types << typeAndShape(value.type(), value.shape());
        }
        rows.push_back({{toText(entry.name), values.join(" → "), types.join(" → "), kindName(key.kind)},
                        tensorOfVariable(model, key, snapshot.execution),
                        key});
    }
    return rows;
}

} // namespace tensorstep::ui
