#include "ui/framework/tensor_display/ports.h"

#include "core/model/names.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QComboBox>

namespace tensorstep::ui {

QString portTitle(const Model& model, TensorId id)
{
    return tensorNumber(id) + " " + toText(shownNameOf(model, id));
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
