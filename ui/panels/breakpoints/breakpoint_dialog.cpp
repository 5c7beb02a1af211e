#include "ui/panels/breakpoints/breakpoint_dialog.h"

#include "core/base/text.h"
#include "core/debug/condition.h"
#include "core/model/links.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace tensorstep::ui {
namespace {

enum Kind : uint8_t { OneNode, OperatorType, TensorWrite, AnyNode };

Kind kindOf(const Breakpoint& breakpoint)
{
    if (breakpoint.tensor) {
        return TensorWrite;
    }
    if (breakpoint.node) {
        return OneNode;
    }
    return breakpoint.op.empty() ? AnyNode : OperatorType;
}

} // namespace

BreakpointDialog::BreakpointDialog(ModelPtr model, int subgraph, const Breakpoint& initial, QWidget* parent)
    : QDialog(parent),
      model_(std::move(model)),
      subgraph_(subgraph),
      breakpoint_(initial),
      kind_(new QComboBox),
      target_(new QComboBox),
      condition_(new QLineEdit(QString::fromStdString(initial.condition))),
      hitCount_(new QSpinBox),
      invocation_(new QSpinBox),
      problem_(makePlainLabel())
{
    setObjectName("breakpointDialog");
    setWindowTitle(tr("Breakpoint"));
    setMinimumWidth(420);
    nameControl(kind_, "breakpointKind", tr("Stop at"), tr("Which nodes it applies to"));
    nameControl(target_, "breakpointTarget", tr("Which"),
                tr("A node number, an operator, or a tensor's number or name"));
    nameControl(condition_, "breakpointCondition", tr("Condition"),
                tr("nan, saturation, or min, max, absmax, mean, zeros or saturated compared with a number; "
                   "join with and, or"));
    nameControl(hitCount_, "breakpointHits", tr("From hit"), tr("Earlier hits of an invocation are passed over"));
    nameControl(invocation_, "breakpointInvocation", tr("In invocation"),
                tr("For any node without a condition, it stops as that invocation begins"));
    nameControl(problem_, "breakpointProblem", tr("Problem"));
    kind_->addItems({tr("One node"), tr("An operator type"), tr("A write to a tensor"), tr("Any node")});
    kind_->setCurrentIndex(kindOf(initial));
    target_->setEditable(true);
    condition_->setPlaceholderText(tr("On its outputs: max > 6, zeros > 0.9, nan"));
    hitCount_->setRange(1, std::numeric_limits<int>::max());
    hitCount_->setValue(static_cast<int>(std::min<int64_t>(initial.hitCount, hitCount_->maximum())));
    invocation_->setRange(-1, std::numeric_limits<int>::max());
    invocation_->setSpecialValueText(tr("Any"));
    invocation_->setValue(static_cast<int>(std::min<int64_t>(initial.invocation.value_or(-1), invocation_->maximum())));
    problem_->setWordWrap(true);
    QPalette alarmed = problem_->palette();
    alarmed.setColor(QPalette::WindowText, theme().error);
    problem_->setPalette(alarmed);
    offerTargets();

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* form = new QFormLayout(this);
    for (QWidget* field : std::initializer_list<QWidget*>{kind_, target_, condition_, hitCount_, invocation_}) {
        form->addRow(field->accessibleName(), field);
    }
    form->addRow(problem_);
    form->addRow(buttons);
    connect(kind_, &QComboBox::currentIndexChanged, this, &BreakpointDialog::offerTargets);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

void BreakpointDialog::offerTargets()
{
    const int kind = kind_->currentIndex();
    const std::optional<NodeId>& node = breakpoint_.node;
    target_->clear();
    target_->setEnabled(kind != AnyNode);
    if (kind == OperatorType) {
        QStringList names;
        for (const OperatorCode& code : model_->operatorCodes) {
            names << toText(code.name());
        }
        names.sort();
        names.removeDuplicates();
        target_->addItems(names);
        if (node || !breakpoint_.op.empty()) {
            target_->setCurrentText(toText(node ? model_->codeOf(*node).name() : breakpoint_.op));
        }
    } else if (kind == OneNode && node) {
        target_->setEditText(QString::number(node->node));
    } else if (kind == TensorWrite && breakpoint_.tensor) {
        target_->setEditText(QString("t%1").arg(breakpoint_.tensor->tensor));
    } else if (kind == TensorWrite && node && !model_->at(*node).outputs.empty()) {
        target_->setEditText(QString("t%1").arg(model_->at(*node).outputs[0]));
    }
}

Breakpoint BreakpointDialog::read() const
{
    Breakpoint result{.condition = condition_->text().trimmed().toStdString(),
                      .hitCount = hitCount_->value(),
                      .enabled = breakpoint_.enabled,
                      .invocation =
                          invocation_->value() < 0 ? std::nullopt : std::optional<int64_t>(invocation_->value())};
    QString target = target_->currentText().trimmed();
    if (kind_->currentIndex() == OneNode) {
        bool isNumber = false;
        result.node = {subgraph_, target.remove('#').toInt(&isNumber)};
        require(isNumber && model_->contains(*result.node), "subgraph {} has no node {}", subgraph_,
                quotedName(target.toStdString()));
    } else if (kind_->currentIndex() == OperatorType) {
        const int known = target_->findText(target, Qt::MatchFixedString);
        require(known >= 0, "the model has no operator {}", quotedName(target.toStdString()));
        result.op = target_->itemText(known).toStdString();
    } else if (kind_->currentIndex() == TensorWrite) {
        result.tensor = {subgraph_, findTensor(*model_, subgraph_, target.toStdString())};
    }
    if (!result.condition.empty()) {
        Condition::parse(result.condition);
    }
    return result;
}

void BreakpointDialog::accept()
{
    try {
        breakpoint_ = read();
        QDialog::accept();
    } catch (const Error& error) {
        problem_->setText(toMessage(error.what()));
    }
}

} // namespace tensorstep::ui
