#include "ui/panels/memory/memory_text.h"

#include "core/analysis/memory/budget.h"
#include "core/base/text.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {
namespace {

constexpr int kMostListed = 30;

QString exactBytes(int64_t bytes)
{
    return toText(formatCount(bytes) + " B");
}

QString stepLink(const Model& model, const Lifetimes& lifetimes, int step)
{
    const std::optional<NodeId> node = lifetimes.nodeAt[step];
    return node ? html::link(*node, nodeTitle(model, *node)) : QObject::tr("the start");
}

/// With only the node's number.
QString shortStepLink(const Model& model, const Lifetimes& lifetimes, int step)
{
    const std::optional<NodeId> node = lifetimes.nodeAt[step];
    return node ? html::link(*node, nodeTitle(model, *node).section(' ', 0, 0)) : QObject::tr("start");
}

/// A line for each block: its link, and what `remarkOn` says of it.
QString blockList(const Lifetimes& lifetimes, const std::vector<int>& blocks,
                  const std::function<QString(const Block&)>& remarkOn)
{
    QStringList lines;
    for (const int index : std::span(blocks).first(std::min<size_t>(blocks.size(), kMostListed))) {
        const Block& block = lifetimes.blocks[index];
        lines << html::link(block.id, tensorNumber(block.id)) + " " + remarkOn(block);
    }
    if (blocks.size() > kMostListed) {
        lines << html::muted(QObject::tr("and %1 more").arg(blocks.size() - kMostListed));
    }
    return lines.join("<br>");
}

} // namespace

QString blockHtml(const Model& model, const Lifetimes& lifetimes, const ArenaPlan& plan, int block)
{
    const Block& life = lifetimes.blocks[block];
    const TensorInfo& info = model.at(life.id);
    QString text =
        "<b>" + html::link(life.id, tensorNumber(life.id)) + "</b> " + html::muted(typeAndShape(info.type, info.shape));
    const QString origin = life.fixedOffset ? " " + html::muted(QObject::tr("offline")) : QString();
    text += html::table(html::row(QObject::tr("Size"), exactBytes(life.size)) +
                        html::row(QObject::tr("Offset"), toText(formatCount(plan.offsets[block])) + origin) +
                        html::row(QObject::tr("Lives"), QObject::tr("%1 to %2")
                                                            .arg(shortStepLink(model, lifetimes, life.first),
                                                                 shortStepLink(model, lifetimes, life.last))));
    const std::vector<int> overwriters = overwritersOf(lifetimes, plan, block);
    if (overwriters.empty()) {
        return text + html::heading(QObject::tr("Never overwritten"));
    }
    return text + html::heading(QObject::tr("Overwritten by")) +
           blockList(lifetimes, overwriters, [&](const Block& later) {
               return html::muted(QObject::tr("at")) + " " + stepLink(model, lifetimes, later.first);
           });
}

QString budgetHtml(const Model& model, const MemoryReport& report, const QString& budget)
{
    const auto paragraph = [](const QString& body) { return "<p style=\"margin:0 0 4px 0\">" + body + "</p>"; };
    if (budget.trimmed().isEmpty()) {
        return {};
    }
    const std::optional<int64_t> bytes = parseByteSize(budget.trimmed().toStdString());
    if (!bytes) {
        return paragraph(
            html::coloured(QObject::tr("The budget is not a size, such as 128K, 2M or 20000."), theme().warning));
    }
    const BudgetVerdict verdict = judgeBudget(model, report, *bytes);
    const QColor& colour = !verdict.fits ? theme().warning : *verdict.fits ? theme().done : theme().error;
    QString text = paragraph(html::coloured(toMessage(verdict.answer), colour));
    for (const std::string& advice : verdict.advice) {
        text += paragraph(html::escape(advice));
    }
    return text;
}

QString memorySummaryHtml(const Model& model, const MemoryReport& report)
{
    const Lifetimes& lifetimes = report.lifetimes;
    const ArenaSize& arena = report.arena;
    QString rows = html::row(QObject::tr("Arena"), "<b>" + exactBytes(arena.toDeclare()) + "</b>");
    if (arena.used() < arena.toDeclare()) {
        rows += html::row(QObject::tr("Once allocated"), exactBytes(arena.used()));
    }
    rows += html::row(QObject::tr("Planned"), exactBytes(arena.planned)) +
            html::row(QObject::tr("Scratch"), exactBytes(arena.scratch)) +
            html::row(QObject::tr("Persistent"), exactBytes(arena.persistent)) +
            html::row(QObject::tr("Flash"), exactBytes(report.flashBytes)) +
            html::row(QObject::tr("Peak live"), exactBytes(lifetimes.peakBytes()));
    if (report.savedBytes() > 0) {
        rows += html::row(QObject::tr("Tighter"), exactBytes(report.tighter().bytes)) +
                html::row(QObject::tr("Saving"), html::coloured(exactBytes(report.savedBytes()), theme().done));
    }
    if (report.fixedBlocks() > 0) {
        rows += html::row(QObject::tr("Offline"), toText(countOf(report.fixedBlocks(), "tensor")));
    }
    QString text = html::table(rows);
    for (const std::string& warning : report.warnings) {
        text += "<p style=\"margin:4px 0\">" + html::coloured(toMessage(warning), theme().warning) + "</p>";
    }
    return text + "<p style=\"margin-top:8px; margin-bottom:2px\"><b>" + QObject::tr("Peak at") + "</b> " +
           stepLink(model, lifetimes, lifetimes.peakStep) + "</p>" +
           blockList(lifetimes, lifetimes.liveAt(lifetimes.peakStep), [&](const Block& block) {
               return toText(formatBytes(block.size)) + " " +
                      html::muted(toText(toCompactString(model.at(block.id).shape)));
           });
}

} // namespace tensorstep::ui
