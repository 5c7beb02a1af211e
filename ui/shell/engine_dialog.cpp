#include "ui/shell/engine_dialog.h"

#include "ui/framework/session/session.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>

namespace tensorstep::ui {
namespace {

constexpr auto kReferenceKey = "engine/referenceKernels";
constexpr auto kThreadsKey = "engine/threads";
constexpr auto kBudgetKey = "engine/memoryBudgetMiB";
constexpr auto kTensorFlowKey = "engine/tensorFlowLibrary";
constexpr int kMostThreads = 256;
constexpr int kMostMiB = 1 << 24;
constexpr double kMostSeconds = 86'400;

QSpinBox* addNumber(QFormLayout& form, const ActionSpec& spec, int min, int max, int64_t value)
{
    auto* box = new QSpinBox;
    nameControl(box, spec.id, spec.text, spec.tip);
    box->setRange(min, max);
    box->setValue(static_cast<int>(std::clamp<int64_t>(value, min, max)));
    form.addRow(spec.text, box);
    return box;
}

QLineEdit* addTensorFlow(QFormLayout& form, const Path& path)
{
    auto* field = new QLineEdit(fromPath(path));
    nameControl(field, "tensorFlowLibrary", QDialog::tr("libtensorflow"),
                QDialog::tr("Runs the Flex operators that have no native kernel. If empty, TENSORSTEP_LIBTENSORFLOW "
                            "names it, or the system finds it"));
    field->setPlaceholderText(QDialog::tr("Automatic"));
    auto* choose = new QPushButton(QDialog::tr("Choose…"));
    nameControl(choose, "chooseTensorFlow", QDialog::tr("Choose libtensorflow"));
    choose->setAutoDefault(false);
    QObject::connect(choose, &QPushButton::clicked, field, [field] {
        const QString chosen = askOpenPath(field, QDialog::tr("Choose libtensorflow"),
                                           QDialog::tr("Shared libraries (*.so *.so.*);;All files (*)"));
        field->setText(chosen.isEmpty() ? field->text() : chosen);
    });
    auto* row = new QHBoxLayout;
    row->addWidget(field, 1);
    row->addWidget(choose);
    form.addRow(field->accessibleName(), row);
    return field;
}

} // namespace

void showEngineDialog(Session& session, QWidget* parent)
{
    auto* dialog = new QDialog(parent);
    dialog->setObjectName("engineDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QDialog::tr("Engine Settings"));
    auto* form = new QFormLayout(dialog);
    const EngineOptions& now = session.engine();

    auto* kernels = new QComboBox;
    nameControl(kernels, "kernels", QDialog::tr("Kernels"), QDialog::tr("Integer results are the same with both"));
    kernels->addItems({QDialog::tr("Fast"), QDialog::tr("Reference")});
    kernels->setCurrentIndex(now.referenceKernels ? 1 : 0);
    form->addRow(QDialog::tr("Kernels"), kernels);
    const QSpinBox* threads = addNumber(
        *form, {"threads", QDialog::tr("Threads"), QDialog::tr("Used inside large nodes; results do not depend on it")},
        1, kMostThreads, now.threads);
    const QSpinBox* seed =
        addNumber(*form, {"seed", QDialog::tr("Seed"), QDialog::tr("For random inputs and random operators")}, 0,
                  std::numeric_limits<int>::max(), static_cast<int64_t>(now.seed));
    QSpinBox* budget =
        addNumber(*form,
                  {"memoryBudget", QDialog::tr("Memory budget"),
                   QDialog::tr("Past it, tensor values are dropped, and recomputed when you look at them")},
                  0, kMostMiB, now.memoryBudget >> 20);
    budget->setSuffix(" MiB");
    const QSpinBox* stepLimit =
        addNumber(*form,
                  {"stepLimit", QDialog::tr("Step limit"),
                   QDialog::tr("An invocation gives up after this many steps, as in an endless loop")},
                  1, std::numeric_limits<int>::max(), now.stepLimit);
    auto* timeout = new QDoubleSpinBox;
    nameControl(timeout, "kernelTimeout", QDialog::tr("Kernel timeout"),
                QDialog::tr("A node fails when one call of its plugin or of TensorFlow takes longer"));
    timeout->setRange(0, kMostSeconds);
    timeout->setSpecialValueText(QDialog::tr("None"));
    timeout->setSuffix(" s");
    timeout->setValue(now.kernelTimeoutSeconds);
    form->addRow(timeout->accessibleName(), timeout);
    const QLineEdit* tensorFlow = addTensorFlow(*form, now.tensorFlowLibrary);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    form->addRow(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, &session, [=, &session] {
        EngineOptions options = session.engine();
        options.referenceKernels = kernels->currentIndex() == 1;
        options.threads = threads->value();
        options.seed = seed->value();
        options.memoryBudget = int64_t{budget->value()} << 20;
        options.stepLimit = stepLimit->value();
        options.kernelTimeoutSeconds = timeout->value();
        options.tensorFlowLibrary = toPath(tensorFlow->text().trimmed());
        QSettings settings;
        settings.setValue(kTensorFlowKey, tensorFlow->text().trimmed());
        settings.setValue(kReferenceKey, options.referenceKernels);
        settings.setValue(kThreadsKey, options.threads);
        settings.setValue(kBudgetKey, budget->value());
        session.setEngine(options);
    });
    dialog->open();
}

EngineOptions rememberedEngineOptions()
{
    const QSettings settings;
    EngineOptions options;
    options.referenceKernels = settings.value(kReferenceKey, options.referenceKernels).toBool();
    options.threads = std::clamp(settings.value(kThreadsKey, options.threads).toInt(), 1, kMostThreads);
    const int budget = settings.value(kBudgetKey, static_cast<int>(options.memoryBudget >> 20)).toInt();
    options.memoryBudget = int64_t{std::clamp(budget, 0, kMostMiB)} << 20;
    options.tensorFlowLibrary = toPath(settings.value(kTensorFlowKey).toString());
    return options;
}

} // namespace tensorstep::ui
