#include "ui/framework/tensor_display/ports.h"

#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QComboBox>

namespace tensorstep::ui {

QString signatureNameOf(const Model& model, TensorId id)
{
    QStringList names;
    for (const Signature& signature : model.signatures) {
        if (signature.subgraph != id.subgraph) {
            continue;
        }
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            for (const Signature::Port& port : *ports) {
                if (port.tensor == id.tensor) {
                    names << toText(port.name);
                }
            }
        }
    }
    names.removeDuplicates();
    return names.join(", ");
}

QString portTitle(const Model& model, TensorId id)
{
    const QString alias = signatureNameOf(model, id);
    return tensorNumber(id) + " " + (alias.isEmpty() ? toText(model.at(id).name) : alias);
}

QString toSentence(std::string_view notice)
{
    const QString text = toMessage(notice);
    return text.isEmpty() ? text : text.left(1).toUpper() + text.mid(1) + ".";
}

QComboBox* makeNarrowChoice(const QString& id, const QString& name, const QString& tip)
{
    auto* choice = new QComboBox;
    nameControl(choice, id, name, tip);
    choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    choice->setMinimumContentsLength(6);
    return choice;
}

void setChoices(QComboBox& choice, const QStringList& items, int current)
{
    QStringList shown;
    for (int i = 0; i < choice.count(); ++i) {
        shown << choice.itemText(i);
    }
    if (shown != items) {
        choice.clear();
        choice.addItems(items);
    }
    choice.setCurrentIndex(current);
}

} // namespace tensorstep::ui
