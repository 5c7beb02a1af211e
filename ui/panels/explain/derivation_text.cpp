#include "ui/panels/explain/derivation_text.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {
namespace {

QString cell(const QString& content, const char* alignment = "left")
{
    return QString("<td align=\"%1\" style=\"padding-right:12px; white-space:nowrap\">").arg(alignment) + content +
           "</td>";
}

QString operandLink(const ElementValue& operand)
{
    return html::link(operand.tensor, toText(operand.role + " " + operand.coordinates), operand.element);
}

QString valueText(const ElementValue& value)
{
    return html::escape(value.stored) + (value.real ? html::muted(" = " + toText(*value.real)) : QString());
}

QString operandRow(const ElementValue& operand)
{
    return "<tr>" + cell(operandLink(operand)) + cell(valueText(operand)) + "</tr>";
}

QString titleOf(const Model& model, const Derivation& derivation)
{
    const ElementValue& subject = derivation.subject;
    QString title = "<b>" + html::escape(tensorNumber(subject.tensor) + " " + toText(subject.coordinates)) + "</b>";
    if (!subject.stored.empty()) {
        title += " is " + valueText(subject);
    }
    if (const std::optional<NodeId> node = derivation.node) {
        title += html::muted(QObject::tr(" · from ")) + html::link(*node, nodeTitle(model, *node));
    }
    return title + "<br>" + html::muted(toText(derivation.summary));
}

QString arithmeticOf(const Derivation& derivation)
{
    QString rows;
    for (const ArithmeticStep& step : derivation.steps) {
        rows += "<tr>" + cell(html::muted(toText(step.name))) +
                cell("<b>" + html::escape(step.value) + "</b>", "right") + "<td>" + html::escape(step.formula) +
                "</td></tr>";
    }
    const bool differs = derivation.agreement == Derivation::Agreement::Different;
    return html::table(rows) + "<div>" +
           html::coloured(toText(derivation.verdict()), differs ? theme().error : theme().done) + "</div>";
}

QString termsOf(const Derivation& derivation)
{
    const int64_t shown = std::ssize(derivation.terms);
    if (shown == 0) {
        return {};
    }
    QString rows;
    for (const Term& term : derivation.terms) {
        rows += term.operands.size() < 2
                    ? operandRow(term.operands.front())
                    : "<tr>" + cell(operandLink(term.operands[0])) + cell(operandLink(term.operands[1])) +
                          cell(html::escape(term.formula), "right") + cell("= " + html::escape(term.value)) + "</tr>";
    }
    if (shown == derivation.termCount) {
        return html::heading(QObject::tr("Terms (%1)").arg(shown)) + html::table(rows);
    }
    return html::heading(QObject::tr("Terms (the leading %1 of %2)").arg(shown).arg(derivation.termCount)) +
           html::table(rows) + "<div>" +
           (shown < kMostShownTerms ? html::commandLink(kMoreTermsCommand, QObject::tr("Show more"))
                                    : html::muted(QObject::tr("tensorstep explain --terms lists them all."))) +
           "</div>";
}

/// Without arithmetic, the way upstream is still open.
QString inputLinks(const Model& model, NodeId id)
{
    QStringList links;
    for (const int tensor : model.at(id).inputs) {
        if (const TensorId input{id.subgraph, tensor}; tensor >= 0) {
            links << html::link(input, tensorNumber(input));
        }
    }
    return links.isEmpty() ? QString() : "<p>" + html::muted(QObject::tr("Its inputs: ")) + links.join(", ") + "</p>";
}

} // namespace

QString derivationHtml(const Model& model, const Derivation& derivation)
{
    QString title = titleOf(model, derivation);
    if (derivation.status == Derivation::Status::NotCovered && derivation.node) {
        return title + inputLinks(model, *derivation.node);
    }
    if (derivation.status == Derivation::Status::NotComputed) {
        return title + html::muted(QObject::tr(" Step (F10) or run (F5)."));
    }
    if (derivation.status != Derivation::Status::Explained) {
        return title;
    }
    QString operands;
    for (const ElementValue& operand : derivation.operands) {
        operands += operandRow(operand);
    }
    return title + html::heading(QObject::tr("Arithmetic")) + arithmeticOf(derivation) +
           (operands.isEmpty() ? QString() : html::heading(QObject::tr("Operands")) + html::table(operands)) +
           termsOf(derivation);
}

} // namespace tensorstep::ui
