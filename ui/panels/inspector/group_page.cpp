#include "ui/panels/inspector/group_page.h"

#include "core/analysis/profile/cost.h"
#include "core/base/text.h"
#include "core/layout/box_text.h"
#include "core/layout/grouping.h"
#include "core/model/names.h"
#include "ui/framework/session/known_findings.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"

#include <ranges>
#include <set>

namespace tensorstep::ui {
namespace {

constexpr size_t kListedPorts = 12;
constexpr size_t kLongestPortName = 40;

class GroupFacts {
public:
    GroupFacts(const Session& session, const Place& place)
        : session_(session),
          model_(*session.model()),
          subgraph_(place.subgraph),
          nodes_(place.group->nodes),
          links_(session.links(place.subgraph))
    {}

    QString sizeRows() const
    {
        const NodeCost cost = nodesCost(model_, subgraph_, nodes_);
        const auto number = [this](int node) {
            return html::link(NodeId{subgraph_, node}, "#" + QString::number(node));
        };
        return html::row(QObject::tr("operators"), QObject::tr("%1, from %2 to %3")
                                                       .arg(toText(formatCount(std::ssize(nodes_))),
                                                            number(nodes_.front()), number(nodes_.back()))) +
               html::row(QObject::tr("parameters"),
                         toText(formatCount(cost.parameters) + ", " + formatBytes(cost.parameterBytes))) +
               html::row(QObject::tr("cost"),
                         QObject::tr("%1 multiply-accumulates, %2 moved, with the file's shapes")
                             .arg(toText(formatCount(cost.macs)), toText(formatBytes(cost.bytesMoved()))));
    }

    QString contents() const
    {
        std::map<int, int> countOfCode;
        std::set<int> inputs;
        std::set<int> outputs;
        const Subgraph& subgraph = model_.subgraphs[subgraph_];
        const std::set<int> results(subgraph.outputs.begin(), subgraph.outputs.end());
        for (const int node : nodes_) {
            const Operator& op = subgraph.operators[node];
            ++countOfCode[op.code];
            std::ranges::copy_if(op.inputs, std::inserter(inputs, inputs.end()), [&](int tensor) {
                return tensor >= 0 && !subgraph.tensors[tensor].isConstant() && !holds(links_.producer(tensor));
            });
            std::ranges::copy_if(op.outputs, std::inserter(outputs, outputs.end()), [&](int tensor) {
                return tensor >= 0 &&
                       (results.contains(tensor) ||
                        !std::ranges::all_of(links_.consumers(tensor), [this](int n) { return holds(n); }));
            });
        }
        std::vector<std::pair<int, int>> counts(countOfCode.begin(), countOfCode.end());
        std::ranges::stable_sort(counts, std::greater(), &std::pair<int, int>::second);
        QString rows;
        for (const auto& [code, count] : counts) {
            rows += html::row(toText(formatCount(count)) + " ×", html::escape(model_.operatorCodes[code].name()));
        }
        return ports(QObject::tr("Reads"), inputs) + ports(QObject::tr("Writes"), outputs) +
               html::heading(QObject::tr("Operators")) + html::table(rows);
    }

    QString stateRow() const
    {
        const Snapshot& snapshot = *session_.snapshot();
        const auto waiting = std::ranges::partition_point(
            nodes_, [&](int node) { return snapshot.stateOf({subgraph_, node}) == NodeState::Done; });
        return html::row(QObject::tr("done"), QObject::tr("%1 of %2")
                                                  .arg(toText(formatCount(waiting - nodes_.begin())),
                                                       toText(formatCount(std::ssize(nodes_)))));
    }

    QString worstFinding() const
    {
        const std::shared_ptr<const KnownFindings>& known = session_.findings();
        if (!known) {
            return html::muted(QObject::tr("not checked yet"));
        }
        for (const Finding& finding : known->ranked) {
            if (const std::optional<NodeId> node = nodeOf(finding)) {
                const std::array colours{theme().error, theme().warning, theme().mutedText};
                return html::coloured(toText(toString(finding.severity)),
                                      colours[static_cast<size_t>(finding.severity)]) +
                       " " + html::commandLink("findings", toText(finding.title)) + "<br>" +
                       html::link(*node, nodeTitle(model_, *node)) + " " + html::muted(known->progress);
            }
        }
        return html::muted(QObject::tr("none here; %1").arg(known->progress));
    }

private:
    bool holds(int node) const { return std::ranges::binary_search(nodes_, node); }

    /// One of the group's nodes that the finding is about.
    std::optional<NodeId> nodeOf(const Finding& finding) const
    {
        std::vector<NodeId> nodes = finding.alsoAt;
        if (finding.node) {
            nodes.insert(nodes.begin(), *finding.nodeId());
        } else if (finding.tensor && finding.subgraph == subgraph_) {
            nodes.push_back({subgraph_, links_.producer(*finding.tensor)});
            for (const int reader : links_.consumers(*finding.tensor)) {
                nodes.push_back({subgraph_, reader});
            }
        }
        const auto found =
            std::ranges::find_if(nodes, [this](NodeId id) { return id.subgraph == subgraph_ && holds(id.node); });
        return found == nodes.end() ? std::nullopt : std::optional(*found);
    }

    QString ports(const QString& heading, const std::set<int>& tensors) const
    {
        QString rows;
        for (const int tensor : tensors | std::views::take(kListedPorts)) {
            const TensorId id{subgraph_, tensor};
            const std::string name = layout::shortened(printable(shownNameOf(model_, id)), kLongestPortName);
            rows += html::row(tensorNumber(id), html::link(id, typeAndShape(model_.at(id).type, model_.at(id).shape)) +
                                                    "<br>" + html::muted(toText(name)));
        }
        if (tensors.size() > kListedPorts) {
            rows += html::row("…", html::muted(QObject::tr("%1 more").arg(tensors.size() - kListedPorts)));
        }
        return rows.isEmpty() ? rows : html::heading(heading) + html::table(rows);
    }

    const Session& session_;
    const Model& model_;
    int subgraph_;
    const std::vector<int>& nodes_;
    const Links& links_;
};

} // namespace

QString GroupPage::textFor(const Session& session, const Place& place)
{
    const GroupFacts facts(session, place);
    if (std::exchange(group_, place.group) != place.group) {
        sizeRows_ = facts.sizeRows();
        contents_ = facts.contents();
    }
    return "<p style=\"margin:0\"><span style=\"font-size:large; font-weight:600\">" + html::escape(group_->name) +
           "</span>&nbsp; " + html::muted(QObject::tr("group")) + (group_->note.empty() ? "" : "<br>") +
           html::muted(toText(group_->note)) + "</p>" +
           html::table(sizeRows_ + facts.stateRow() + html::row(QObject::tr("worst finding"), facts.worstFinding())) +
           contents_;
}

} // namespace tensorstep::ui
