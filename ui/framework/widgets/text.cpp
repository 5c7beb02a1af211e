#include "ui/framework/widgets/text.h"

#include "core/base/text.h"
#include "ui/framework/theme/theme.h"

namespace tensorstep::ui {
namespace {

QString subgraphPrefix(int subgraph)
{
    return subgraph == 0 ? QString() : QString::number(subgraph) + ":";
}

QString anchor(const QString& target, const QString& plain)
{
    return "<a href=\"" + target.toHtmlEscaped() + "\" style=\"text-decoration:none\">" + html::escape(plain) + "</a>";
}

} // namespace

QString toText(std::string_view untrusted)
{
    return QString::fromStdString(printable(untrusted));
}

QString capitalized(const QString& text)
{
    return text.left(1).toUpper() + text.mid(1);
}

QString asSentence(const QString& text)
{
    return capitalized(text) + (text.isEmpty() || text.endsWith('.') ? "" : ".");
}

QString toSentence(std::string_view message)
{
    return asSentence(toMessage(message));
}

QString toolTip(const QString& plain)
{
    constexpr int kLongest = 2000;
    return plain.isEmpty() ? plain : "<qt>" + html::escape(plain.left(kLongest)) + "</qt>";
}

QString toMenuText(const QString& plain)
{
    return QString(plain).replace("&", "&&");
}

QString nodeTitle(const Model& model, NodeId id)
{
    return subgraphPrefix(id.subgraph) + "#" + QString::number(id.node) + " " + toText(model.codeOf(id).name());
}

QString tensorNumber(TensorId id)
{
    return subgraphPrefix(id.subgraph) + "t" + QString::number(id.tensor);
}

QString subgraphTitle(const Model& model, int subgraph)
{
    const std::string& name = model.subgraphs[subgraph].name;
    return name.empty() ? QString("Subgraph %1").arg(subgraph) : QString::number(subgraph) + " " + toText(name);
}

QString typeAndShape(DataType type, const Shape& shape)
{
    return QString::fromStdString(toString(type) + " " + toCompactString(shape));
}

QString toText(double number)
{
    return QString::number(number, 'g', 6);
}

namespace html {

QString escape(const QString& plain)
{
    return plain.toHtmlEscaped().replace("\n", "<br>");
}

QString escape(std::string_view untrusted)
{
    return escape(toText(untrusted));
}

QString muted(const QString& plain)
{
    return coloured(plain, theme().mutedText);
}

QString coloured(const QString& plain, const QColor& colour)
{
    return "<span style=\"color:" + colour.name() + "\">" + escape(plain) + "</span>";
}

QString heading(const QString& plain)
{
    return "<p style=\"margin-top:10px; margin-bottom:2px; font-weight:600\">" + escape(plain) + "</p>";
}

QString link(NodeId id, const QString& plain)
{
    return anchor(QString("node:%1/%2").arg(id.subgraph).arg(id.node), plain);
}

QString link(TensorId id, const QString& plain, std::optional<int64_t> element)
{
    return anchor(QString("tensor:%1/%2/%3").arg(id.subgraph).arg(id.tensor).arg(element.value_or(-1)), plain);
}

QString subgraphLink(int subgraph, const QString& plain)
{
    return anchor(QString("subgraph:%1").arg(subgraph), plain);
}

QString commandLink(const QString& command, const QString& plain)
{
    return anchor("command:" + command, plain);
}

QString row(const QString& plainName, const QString& value)
{
    return "<tr><td style=\"padding-right:10px; white-space:nowrap\">" + muted(plainName) + "</td><td>" + value +
           "</td></tr>";
}

QString table(const QString& rows)
{
    return "<table cellspacing=\"0\" cellpadding=\"1\">" + rows + "</table>";
}

} // namespace html
} // namespace tensorstep::ui
