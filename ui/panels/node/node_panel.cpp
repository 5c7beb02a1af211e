#include "ui/panels/node/node_panel.h"

#include "core/model/operator_description.h"
#include "ui/framework/tensor_display/tensor_cards.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/text.h"

#include <QLabel>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

constexpr int kMostOperands = 32;

} // namespace

NodePanel::NodePanel(Session& session)
    : Panel(session, "node", tr("Node")), title_(makePlainLabel()), cards_(new TensorCards(session, true))
{
    nameControl(title_, "currentNode", tr("Selected node"));
    nameControl(cards_, "currentOperands", tr("Inputs and outputs of the selected node"));
    title_->setContentsMargins(8, 3, 4, 3);
    title_->setAutoFillBackground(true);
    title_->setBackgroundRole(QPalette::Base);
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    body().addWidget(title_);
    body().addWidget(cards_);
    refreshOn(session, &Session::snapshotChanged);
    connect(&session.selection(), &Selection::changed, this, [this] {
        // Choosing one of the cards selects a tensor, and must not take the others away.
        if (const std::optional<NodeId> node = this->session().selection().node()) {
            shown_ = node;
            invalidate();
        }
    });
}

void NodePanel::forgetModel()
{
    shown_.reset();
    cards_->forget();
}

void NodePanel::refresh()
{
    const Snapshot& snapshot = *session().snapshot();
    if (!shown_) {
        showHint(tr("Select a node, or step (F10), to see its inputs and outputs here."));
        return;
    }
    const Operator& op = snapshot.model->at(*shown_);
    const OperatorDescription description = descriptionOf(snapshot.model->codeOf(*shown_), op.options);
    std::vector<TensorCards::Card> cards;
    const auto add = [&](const std::vector<int>& tensors, std::string (OperatorDescription::*name)(int) const) {
        for (int i = 0; i < std::min<int64_t>(std::ssize(tensors), kMostOperands); ++i) {
            if (tensors[i] >= 0) {
                cards.push_back({{shown_->subgraph, tensors[i]}, toText((description.*name)(i))});
            }
        }
    };
    add(op.inputs, &OperatorDescription::inputName);
    add(op.outputs, &OperatorDescription::outputName);
    title_->setText(nodeTitle(*snapshot.model, *shown_) + " · " + stateName(snapshot.stateOf(*shown_)));
    cards_->showCards(std::move(cards));
}

} // namespace tensorstep::ui
