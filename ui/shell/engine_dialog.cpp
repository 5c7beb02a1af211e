#include "ui/shell/engine_dialog.h"

#include "ui/framework/session/session.h"
#include "ui/framework/widgets/controls.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QSettings>
#include <QSpinBox>

namespace tensorstep::ui {
namespace {

constexpr auto kReferenceKey = "engine/referenceKernels";
constexpr auto kThreadsKey = "engine/threads";
constexpr auto kBudgetKey = "engine/memoryBudgetMiB";
constexpr int kMostThreads = 256;
constexpr int kMostMiB = 1 << 24;

QSpinBox* addNumber(QFormLayout& form, const ActionSpec& spec, int min, int max, int64_t value)
{
    auto* box = new QSpinBox;
    nameControl(box, spec.id, spec.text, spec.tip);
    box->setRange(min, max);
    box->setValue(static_cast<int>(std::clamp<int64_t>(value, min, max)));
    form.addRow(spec.text, box);
    return box;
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
        QSettings settings;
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
    return options;
}

} // namespace tensorstep::ui
