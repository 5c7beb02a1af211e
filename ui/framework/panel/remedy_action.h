#pragma once

#include "ui/framework/session/session.h"
#include "ui/framework/widgets/controls.h"

#include <QAction>

namespace tensorstep::ui {

/// One action that applies what a panel offers, and takes back whichever remedy is applied.
class RemedyAction : public QObject {
public:
    RemedyAction(Session& session, const ActionSpec& spec, QString undoText, std::function<void()> apply,
                 QObject* parent);

    QAction* action() const { return action_; }
    void setOffered(bool offered);

private:
    void update();

    Session* session_;
    QAction* action_;
    QString applyText_;
    QString undoText_;
    bool offered_ = false;
};

} // namespace tensorstep::ui
