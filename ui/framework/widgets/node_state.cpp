#include "ui/framework/widgets/node_state.h"

#include "core/base/text.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {

QString stateName(NodeState state)
{
    switch (state) {
    case NodeState::NotRun: return QObject::tr("not run");
    case NodeState::Stale: return QObject::tr("stale");
    case NodeState::Next: return QObject::tr("next");
    case NodeState::Calling: return QObject::tr("calling a subgraph");
    case NodeState::Failed: return QObject::tr("failed");
    case NodeState::Done: return QObject::tr("done");
    }
    return {};
}

QIcon stateIcon(NodeState state)
{
    switch (state) {
    case NodeState::NotRun: return {};
    case NodeState::Stale: return icon("stale", &Theme::edited);
    case NodeState::Next: return icon("next", &Theme::next);
    case NodeState::Calling: return icon("calling", &Theme::next);
    case NodeState::Failed: return icon("error", &Theme::error);
    case NodeState::Done: return icon("done", &Theme::done);
    }
    return {};
}

std::optional<NodeId> currentNode(const Snapshot& snapshot)
{
    if (snapshot.stop.node && !snapshot.stop.message.empty()) {
        return snapshot.stop.node;
    }
    const std::optional<NodeId> done = snapshot.lastDoneNode();
    return done ? done : snapshot.nextNode();
}

QStringList unusualNodeCounts(int64_t flex, int64_t null)
{
    QStringList parts;
    if (flex > 0) {
        parts << toText(countOf(flex, "TensorFlow (Flex) node"));
    }
    if (null > 0) {
        parts << QObject::tr("%1 cannot run").arg(toText(countOf(null, "node")));
    }
    return parts;
}

} // namespace tensorstep::ui
