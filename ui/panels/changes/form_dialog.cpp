#include "ui/panels/changes/form_dialog.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QAbstractButton>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

namespace tensorstep::ui {

void showForm(Session& session, QWidget* parent, const QString& title, const QString& explanation,
              const QList<QWidget*>& fields, const std::function<void()>& accept)
{
    auto* dialog = new QDialog(parent->window());
    dialog->setObjectName("changeForm");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setMinimumWidth(440);
    QLabel* introduction = makePlainLabel(explanation);
    introduction->setWordWrap(true);
    QLabel* problem = makePlainLabel();
    nameControl(problem, "formProblem", QObject::tr("Problem"));
    problem->setWordWrap(true);
    QPalette alarmed = problem->palette();
    alarmed.setColor(QPalette::WindowText, theme().error);
    problem->setPalette(alarmed);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);

    auto* form = new QFormLayout(dialog);
    form->addRow(introduction);
    for (QWidget* field : fields) {
        const bool hasOwnText = qobject_cast<QAbstractButton*>(field) != nullptr;
        form->addRow(makePlainLabel(hasOwnText ? QString() : field->accessibleName()), field);
    }
    form->addRow(problem);
    form->addRow(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [dialog, problem, accept] {
        try {
            accept();
            dialog->accept();
        } catch (const std::exception& error) {
            problem->setText(toMessage(error.what()));
            dialog->adjustSize();
        }
    });
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(&session, &Session::modelAboutToChange, dialog, &QDialog::reject);
    dialog->open();
}

QLineEdit* makeTextField(const QString& id, const QString& name, const QString& text)
{
    auto* field = new QLineEdit(text);
    nameControl(field, id, name);
    return field;
}

QLineEdit* makeNodesField(const Session& session)
{
    const Place& place = session.selection().place();
    const int node = place.node     ? place.node->node
                     : place.tensor ? session.links(place.subgraph).producer(place.tensor->tensor)
                                    : -1;
    QLineEdit* field = makeTextField("formNodes", QObject::tr("Nodes"), node >= 0 ? QString::number(node) : QString());
    field->setPlaceholderText(QObject::tr("4-7,9 or all"));
    return field;
}

} // namespace tensorstep::ui
