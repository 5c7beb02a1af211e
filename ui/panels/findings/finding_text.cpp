#include "ui/panels/findings/finding_text.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {
namespace {

QColor Theme::* severityColourOf(Severity severity)
{
    if (severity == Severity::Note) {
        return &Theme::mutedText;
    }
    return severity == Severity::Error ? &Theme::error : &Theme::warning;
}

QString findingParagraph(const QString& content)
{
    return "<p style=\"margin-top:4px; margin-bottom:0\">" + content + "</p>";
}

QString otherNodes(const Model& model, const std::vector<NodeId>& nodes)
{
    constexpr int64_t kMostLinks = 12;
    QStringList links;
    for (int64_t i = 0; i < std::min(kMostLinks, std::ssize(nodes)); ++i) {
        links << html::link(nodes[i], nodeTitle(model, nodes[i]));
    }
    if (std::ssize(nodes) > kMostLinks) {
        links << QObject::tr("and %1 more").arg(std::ssize(nodes) - kMostLinks);
    }
    return links.join(", ");
}

} // namespace

QIcon severityIcon(Severity severity)
{
    return icon(toText(toString(severity)), severityColourOf(severity));
}

QString findingPlace(const Model& model, const Finding& finding)
{
    if (const std::optional<NodeId> node = finding.nodeId()) {
        return nodeTitle(model, *node) + (finding.alsoAt.empty() ? "" : QString(" +%1").arg(finding.alsoAt.size()));
    }
    const std::optional<TensorId> tensor = finding.tensorId();
    return tensor ? tensorNumber(*tensor) : QObject::tr("file");
}

QString findingHtml(const Model& model, const Finding& finding)
{
    QString text =
        "<b>" + html::coloured(toText(toString(finding.severity)) + ": ", theme().*severityColourOf(finding.severity)) +
        html::escape(finding.title) + "</b>" + findingParagraph(html::escape(finding.message));
    if (finding.experiment) {
        text += findingParagraph(html::muted(QObject::tr("Experiment: ")) +
                                 html::escape(finding.experiment->description) + '.');
    }
    text += findingParagraph(html::muted(QObject::tr("What to try: ")) + html::escape(finding.advice));
    if (const std::optional<TensorId> tensor = finding.tensorId()) {
        const QString element = finding.element ? QObject::tr(", element %1").arg(*finding.element) : QString();
        text += findingParagraph(html::muted(QObject::tr("Evidence: ")) +
                                 html::link(*tensor, tensorNumber(*tensor) + element, finding.element));
    }
    if (!finding.alsoAt.empty()) {
        text += findingParagraph(html::muted(QObject::tr("Also at: ")) + otherNodes(model, finding.alsoAt));
    }
    return text;
}

} // namespace tensorstep::ui
