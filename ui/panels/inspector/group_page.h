#pragma once

#include "ui/framework/session/session.h"

namespace tensorstep::ui {

/// The inspector's text for a group of nodes. It keeps what does not change as the model runs.
class GroupPage {
public:
    /// The place has a group.
    QString textFor(const Session& session, const Place& place);

private:
    std::shared_ptr<const layout::NodeSet> group_;
    QString sizeRows_;
    QString contents_;
};

} // namespace tensorstep::ui
