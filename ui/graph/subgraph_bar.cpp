#include "ui/graph/subgraph_bar.h"

#include "core/base/text.h"
#include "core/layout/box_text.h"
#include "core/model/links.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>

namespace tensorstep::ui {
namespace {

constexpr size_t kCrumbLength = 14;

} // namespace

SubgraphBar::SubgraphBar(Selection& selection, QWidget* parent)
    : QWidget(parent), selection_(&selection), picker_(new QComboBox), crumbs_(new QLabel), size_(makePlainLabel())
{
    nameControl(picker_, "subgraphPicker", tr("Subgraph"), tr("The subgraph to show"));
    picker_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    picker_->setMaximumWidth(220);
    nameControl(crumbs_, "breadcrumbs", tr("Callers of this subgraph"));

    crumbs_->setTextFormat(Qt::RichText);
    // Short of room, the outermost callers go first.
    crumbs_->setMinimumWidth(1);
    crumbs_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    size_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(4, 0, 0, 0);
    row->addWidget(crumbs_);
    row->addWidget(picker_);
    row->addWidget(size_, 1);

    connect(picker_, &QComboBox::activated, selection_, &Selection::showSubgraph);
    connect(picker_, &QComboBox::activated, this, &SubgraphBar::picked);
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
    QStringList callers;
    for (const NodeId caller : callPath()) {
        const std::string name = layout::shortened(printable(model_->subgraphs[caller.subgraph].name), kCrumbLength);
        text += QString("<a href='%1' style='text-decoration:none'>").arg(callers.size()) +
                html::escape(name.empty() ? QString::number(caller.subgraph) : toText(name)) + "</a> › ";
        callers << nodeTitle(*model_, caller);
    }
    crumbs_->setText(text);
    crumbs_->setToolTip(ui::toolTip(tr("Called through %1").arg(callers.join(" › "))));
    crumbs_->setVisible(!callers.isEmpty());
    size_->setText(toText(countOf(std::ssize(model_->subgraphs[selection_->subgraph()].operators), "operator")));
}

} // namespace tensorstep::ui
