#include "ui/panels/registrations/registration_details.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

using EntryKind = RegistrationList::Kind;

template <class Item, class Link>
QString links(const std::vector<Item>& items, const Link& link)
{
    constexpr size_t kShown = 100;
    QStringList parts;
    for (const Item& item : std::span(items).first(std::min(items.size(), kShown))) {
        parts << link(item);
    }
    if (items.size() > kShown) {
        parts << QObject::tr("and %1 more").arg(items.size() - kShown);
    }
    return parts.isEmpty() ? html::muted(QObject::tr("none")) : parts.join(", ");
}

QString nodesRow(const Model& model, const std::vector<NodeId>& nodes)
{
    return html::row(QObject::tr("Nodes"),
                     links(nodes, [&](NodeId id) { return html::link(id, nodeTitle(model, id).section(' ', 0, 0)); }));
}

QString explanationRows(const Explanation& paragraphs)
{
    QString rows;
    for (const auto& [label, text] : paragraphs) {
        QStringList lines = toMessage(text).split('\n');
        for (QString& line : lines) {
            line = html::escape(line);
        }
        rows += html::row(toText(label), lines.join("<br>"));
    }
    return rows;
}

QString summary(const RegistrationReport& report)
{
    return html::table(explanationRows({{"Here", toString(report.counts)},
                                        {"Target", targetVerdict(report)},
                                        {"Not checked", blindSpotsOf(report.target)}}));
}

QString waysOnRow(const Model& model, const OperatorGroup& group, const SupplyTarget& target)
{
    const QString node = html::link(target.node, nodeTitle(model, target.node).section(' ', 0, 0));
    if (target.isSupplied) {
        return html::row(QObject::tr("To go on"), html::coloured(QObject::tr("Outputs supplied"), theme().edited) +
                                                      QObject::tr(" for %1. Run (F5) goes past it.").arg(node));
    }
    QString ways = QObject::tr("Supply the outputs of %1: %2, %3 or %4.")
                       .arg(node, html::commandLink(kSupplyZerosCommand, QObject::tr("zeros")),
                            html::commandLink(kSupplyInputsCommand, QObject::tr("its input")),
                            html::commandLink(kSupplyFilesCommand, QObject::tr("a file")));
    if (group.code.op == Op::Custom && !group.code.isFlex()) {
        ways += QObject::tr(" Or %1.").arg(html::commandLink(kLoadPluginCommand, QObject::tr("load a plugin")));
    }
    return html::row(QObject::tr("To go on"), ways);
}

QString groupDetails(const Model& model, const OperatorGroup& group, const std::optional<SupplyTarget>& target)
{
    const Explanation paragraphs = explain(group);
    const auto reason = std::min<size_t>(paragraphs.size(), 1);
    return html::table(
        explanationRows({paragraphs.begin(), paragraphs.begin() + reason}) +
        (target ? waysOnRow(model, group, *target) : QString()) + nodesRow(model, group.nodes) +
        explanationRows({paragraphs.begin() + reason, paragraphs.end()}) +
        explanationRows({{"Registration", toString(group.support.stock)}, {"Runner", toString(group.support.runner)}}));
}

QString modelRefusalDetails(const Model& model, const Refusal& refusal)
{
    QString rows = explanationRows(explain(refusal));
    if (refusal.node) {
        rows += nodesRow(model, {*refusal.node});
    }
    if (refusal.tensor) {
        rows += html::row(QObject::tr("Tensor"), html::link(*refusal.tensor, tensorNumber(*refusal.tensor)));
    }
    return html::table(rows);
}

QString partitionDetails(const Model& model, const RegistrationList& list, RegistrationList::Row row)
{
    const Partition& partition = list.partitionOf(row);
    const auto tensorLink = [&](int tensor) {
        const TensorId id{partition.subgraph, tensor};
        return html::link(id, tensorNumber(id));
    };
    QString action = QObject::tr("Replaces these nodes with one.");
    if (row.kind == EntryKind::DelegatePartition && !list.isDelegated(row)) {
        action = list.report().refusesModel()
                     ? QObject::tr("Could take these nodes, but is not applied to the model.")
                     : QObject::tr("Takes only the largest partition by default, so these nodes stay on the CPU.");
    }
    return html::table(html::row(QObject::tr("Delegate"), action) + nodesRow(model, list.nodesOf(row)) +
                       html::row(QObject::tr("Inputs"), links(partition.inputs, tensorLink)) +
                       html::row(QObject::tr("Outputs"), links(partition.outputs, tensorLink)));
}

} // namespace

QString registrationDetails(const Model& model, const RegistrationList& list, RegistrationList::Row row,
                            const std::optional<SupplyTarget>& target)
{
    const RegistrationReport& report = list.report();
    switch (row.kind) {
    case EntryKind::Summary: return summary(report);
    case EntryKind::Group: return groupDetails(model, report.groups[row.index], target);
    case EntryKind::BlockingCode: return html::table(explanationRows(explain(report.blockingCodes[row.index].refusal)));
    case EntryKind::ModelRefusal: return modelRefusalDetails(model, report.modelRefusals[row.index]);
    default: return partitionDetails(model, list, row);
    }
}

} // namespace tensorstep::ui
