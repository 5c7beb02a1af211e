#include "ui/graph/subgraph_bar.h"

#include "core/base/text.h"
#include "core/model/links.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>

namespace tensorstep::ui {

SubgraphBar::SubgraphBar(Selection& selection, QWidget* parent)
    : QWidget(parent), selection_(&selection), picker_(new QComboBox), crumbs_(new QLabel)
{
    nameControl(picker_, "subgraphPicker", tr("Subgraph"), tr("The subgraph to show"));
    picker_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    picker_->setMaximumWidth(220);
    nameControl(crumbs_, "breadcrumbs", tr("Callers of this subgraph"));
    crumbs_->setToolTip({});
    crumbs_->setTextFormat(Qt::RichText);
    crumbs_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(4, 0, 0, 0);
    row->addWidget(picker_);
    row->addWidget(crumbs_, 1);

    connect(picker_, &QComboBox::activated, selection_, &Selection::showSubgraph);
    connect(selection_, &Selection::changed, this, &SubgraphBar::showPath);
    connect(crumbs_, &QLabel::linkActivated, this,
            [this](const QString& depth) { selection_->selectNode(callPath().at(depth.toInt())); });
}

void SubgraphBar::setModel(ModelPtr model)
{
    model_ = std::move(model);
    callers_.clear();
    picker_->clear();
    const int count = model_ ? static_cast<int>(model_->subgraphs.size()) : 0;
    for (int subgraph = 0; subgraph < count; ++subgraph) {
        picker_->addItem(subgraphTitle(*model_, subgraph));
        const std::vector<Operator>& operators = model_->subgraphs[subgraph].operators;
        for (int node = 0; count > 1 && node < std::ssize(operators); ++node) {
            for (const int called : calledSubgraphs(*model_, operators[node])) {
                callers_.try_emplace(called, NodeId{subgraph, node});
            }
        }
    }
    picker_->setVisible(count > 1);
    showPath();
}

void SubgraphBar::noteCall(NodeId caller, int subgraph)
{
    callers_[subgraph] = caller;
    showPath();
}

void SubgraphBar::noteCalls(const Snapshot& snapshot)
{
    const std::vector<Frame>& frames = snapshot.execution.frames;
    for (size_t depth = 1; depth < frames.size(); ++depth) {
        callers_[frames[depth].subgraph] = {frames[depth - 1].subgraph, frames[depth - 1].next};
    }
    showPath();
}

void SubgraphBar::leave()
{
    if (const std::vector<NodeId> path = callPath(); !path.empty()) {
        selection_->selectNode(path.back());
    }
}

std::vector<NodeId> SubgraphBar::callPath() const
{
    // Enough to read, and an end to the path of a subgraph that calls itself.
    constexpr size_t kLongest = 4;
    std::vector<NodeId> path;
    for (int subgraph = selection_->subgraph(); callers_.contains(subgraph) && path.size() < kLongest;) {
        path.insert(path.begin(), callers_.at(subgraph));
        subgraph = path.front().subgraph;
    }
    return path;
}

void SubgraphBar::showPath()
{
    if (!model_) {
        crumbs_->clear();
        return;
    }
    picker_->setCurrentIndex(selection_->subgraph());
    QString text;
    int depth = 0;
    for (const NodeId caller : callPath()) {
        const QString title = QString("%1 #%2").arg(toText(model_->codeOf(caller).name())).arg(caller.node);
        text += QString("<a href='%1' style='text-decoration:none'>").arg(depth++) +
                html::escape(subgraphTitle(*model_, caller.subgraph) + ": " + title) + "</a> › ";
    }
    const auto operators = std::ssize(model_->subgraphs[selection_->subgraph()].operators);
    crumbs_->setText(text + html::escape(toText(countOf(operators, "operator"))));
}

} // namespace tensorstep::ui
