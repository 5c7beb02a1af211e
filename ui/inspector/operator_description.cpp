#include "ui/inspector/operator_description.h"

#include <QFile>
#include <QHash>

namespace tensorstep::ui {
namespace {

QHash<QString, OperatorDescription> readTable()
{
    QHash<QString, OperatorDescription> table;
    QFile file(":/operator_descriptions.tsv");
    const QString text = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    for (const QString& line : text.split('\n', Qt::SkipEmptyParts).mid(1)) {
        const QStringList cells = line.split('\t');
        table[cells[0]] = {cells.value(1).split(", ", Qt::SkipEmptyParts),
                           cells.value(2).split(", ", Qt::SkipEmptyParts), cells.value(3)};
    }
    return table;
}

QString operandName(const QStringList& names, int position, const QString& otherwise)
{
    if (const auto last = static_cast<int>(names.size()) - 1;
        last >= 0 && position >= last && names[last].endsWith("…")) {
        return names[last].chopped(1) + " " + QString::number(position - last);
    }
    return names.value(position, otherwise);
}

} // namespace

QString OperatorDescription::inputName(int position) const
{
    return operandName(inputs, position, QString("input %1").arg(position));
}

QString OperatorDescription::outputName(int position) const
{
    return operandName(outputs, position, position == 0 ? QString("output") : QString("output %1").arg(position));
}

const OperatorDescription& descriptionOf(const OperatorCode& code)
{
    static const QHash<QString, OperatorDescription> kTable = readTable();
    static const OperatorDescription kFlex{
        .summary = "A TensorFlow operator, which a stock runtime hands to the Flex delegate."};
    static const OperatorDescription kUnknown;
    const auto found = kTable.constFind(QString::fromStdString(code.name()));
    if (found != kTable.constEnd()) {
        return *found;
    }
    return code.isFlex() ? kFlex : kUnknown;
}

OperatorDescription descriptionOf(const Model& model, NodeId id)
{
    OperatorDescription description = descriptionOf(model.codeOf(id));
    // The basic LSTM kernel shares its code with the full one, but not its operands.
    if (model.codeOf(id).op == Op::Lstm && model.at(id).options.integer("kernel_type") == 1) {
        description.inputs = {"input", "output state", "weights", "bias", "cell state"};
        description.outputs = {"output", "cell state", "joined input", "gates"};
    }
    return description;
}

} // namespace tensorstep::ui
