#include "ui/panels/inputs/input_list.h"

#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/source_text.h"
#include "ui/framework/widgets/text.h"

#include <QHeaderView>

namespace tensorstep::ui {

InputList::InputList(const Session& session, const std::function<void(int)>& chosen)
    : session_(&session),
      rows_(new RowModel({tr("Input"), tr("Source")}, std::bind_front(&InputList::cell, this), this))
{
    nameControl(this, "inputList", tr("Inputs"));
    QTreeView::setModel(rows_);
    styleAsTable(this);
    setHeaderHidden(true);
    setTextElideMode(Qt::ElideMiddle);
    header()->setSectionResizeMode(QHeaderView::Stretch);
    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, [chosen](const QModelIndex& index) {
        if (index.isValid()) {
            chosen(index.row());
        }
    });
}

void InputList::showInputs(int current)
{
    constexpr int kMostRowsAtOnce = 8;
    model_ = session_->model();
    subgraph_ = session_->entry();
    sources_ = session_->inputSources(subgraph_);
    const auto count = static_cast<int>(model_->subgraphs[subgraph_].inputs.size());
    rows_->setRowCount(count);
    setVisible(count > 0);
    if (count > 0) {
        setFixedHeight(std::min(count, kMostRowsAtOnce) * std::max(sizeHintForRow(0), fontMetrics().height()) + 2);
        setCurrentIndex(rows_->index(current, 0));
    }
}

void InputList::forget()
{
    rows_->setRowCount(0);
    model_ = nullptr;
}

QVariant InputList::cell(int row, int column, int role) const
{
    const TensorId id{subgraph_, model_->subgraphs[subgraph_].inputs[row]};
    const InputSource& source = sourceOf(sources_, id.tensor);
    const bool warns = column == 1 && source.kind == InputSource::Kind::Random;
    switch (role) {
    case Qt::DisplayRole: return column == 0 ? portTitle(*model_, id) : sourceTitle(source);
    case Qt::DecorationRole: return warns ? icon("warning", &Theme::warning) : QVariant();
    case Qt::SizeHintRole: return QSize(0, fontMetrics().height() + 6);
    case Qt::ToolTipRole:
        return ui::toolTip(portTitle(*model_, id) + '\n' + typeAndShape(model_->at(id).type, model_->at(id).shape) +
                           '\n' + sourceTitle(source));
    default: return {};
    }
}

} // namespace tensorstep::ui
