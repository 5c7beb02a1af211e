#include "ui/framework/panel/remedy_action.h"

namespace tensorstep::ui {

RemedyAction::RemedyAction(Session& session, const ActionSpec& spec, QString undoText, std::function<void()> apply,
                           QObject* parent)
    : QObject(parent),
      session_(&session),
      action_(makeAction(
          this, spec, [&session, apply = std::move(apply)] { session.hasRemedy() ? session.undoRemedy() : apply(); })),
      applyText_(spec.text),
      undoText_(std::move(undoText))
{
    for (const auto signal : {&Session::modelChanged, &Session::engineChanged, &Session::scenarioChanged}) {
        connect(&session, signal, this, &RemedyAction::update);
    }
    update();
}

void RemedyAction::setOffered(bool offered)
{
    offered_ = offered;
    update();
}

void RemedyAction::update()
{
    const bool isApplied = session_->hasRemedy();
    action_->setText(isApplied ? undoText_ : applyText_);
    action_->setVisible(isApplied || offered_);
}

} // namespace tensorstep::ui
