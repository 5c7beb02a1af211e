#include "ui/framework/tensor_display/tensor_panel.h"

#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPainter>
#include <QTimer>
#include <QToolBar>

namespace tensorstep::ui {
namespace {

/// Gives way to its neighbours, leaving out the end of its text.
class ElidedLabel : public QLabel {
public:
    ElidedLabel()
    {
        setTextFormat(Qt::PlainText);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        painter.setPen(property("edited").toBool() ? theme().edited : theme().mutedText);
        painter.drawText(rect(), Qt::AlignVCenter, fontMetrics().elidedText(text(), Qt::ElideRight, width()));
    }
};

} // namespace

TensorPanel::TensorPanel(Session& session, const QString& id, const QString& title)
    : Panel(session, id, title), controls_(makeControlBar(this)), title_(new ElidedLabel), readout_(makePlainLabel())
{
    nameControl(title_, id + "Title", tr("Shown tensor"));
    nameControl(readout_, id + "Readout", tr("Value under the cursor"));
    readout_->setMinimumWidth(1);
    controls_->layout()->setSpacing(3);
    auto* footer = new QHBoxLayout;
    footer->setContentsMargins(6, 2, 6, 2);
    footer->setSpacing(12);
    footer->addWidget(title_, 1);
    footer->addWidget(readout_);
    body().addWidget(controls_);
    body().addLayout(footer);

    refreshOn(session, &Session::snapshotChanged);
    refreshOn(session.selection(), &Selection::changed);
    connect(&loading_, &Job::failed, this, [this](const QString& message) {
        withdraw(message);
        catchUp();
    });
}

QString TensorPanel::objectionTo(const ShownTensor& tensor) const
{
    return isNumeric(tensor.value.type()) ? QString() : tr("It holds no numbers. The Values panel shows it.");
}

void TensorPanel::refresh()
{
    const std::optional<TensorId> id = session().selection().tensor();
    if (!id) {
        forgetModel();
        reason_ = tr("Select a tensor or a node, or step (F10).");
    } else if (!isLoaded(*id)) {
        if (!shown_ && id != requested_) {
            withdraw(tr("Reading %1…").arg(tensorNumber(*id)));
        }
        requested_ = id;
        requestedAt_ = session().snapshot();
        loading_.start([source = session().values(),
                        id](const CancelFlag& cancel) { return ShownTensor::load(source, *id, cancel); },
                       [this](const ShownTensorPtr& tensor) { present(tensor); });
    }
    catchUp();
}

bool TensorPanel::isLoaded(TensorId id) const
{
    if (id != requested_) {
        return false;
    }
    const Snapshot& now = *session().snapshot();
    const Tensor computed = now.computedValue(id);
    const bool keepsValue = computed || now.model->at(id).isConstant();
    return &now == requestedAt_.get() || (keepsValue && computed.isSameAs(requestedAt_->computedValue(id)) &&
                                          now.isEdited(id) == requestedAt_->isEdited(id));
}

void TensorPanel::forgetModel()
{
    loading_.cancel();
    requested_.reset();
    requestedAt_ = nullptr;
    withdraw({});
}

void TensorPanel::present(const ShownTensorPtr& tensor)
{
    QString reason = tensor->absence;
    if (tensor->value) {
        reason = tensor->value.count() == 0 ? tr("It has no elements.") : objectionTo(*tensor);
    }
    if (reason.isEmpty()) {
        shown_ = tensor;
        title_->setProperty("edited", tensor->edited || tensor->dependsOnSupplied);
        title_->setText(tensor->title());
        title_->setToolTip(ui::toolTip(tensor->title()));
        title_->update();
        showBody();
        showValue();
    } else {
        withdraw(tensor->title() + "\n\n" + reason);
        lacksValue_ = !tensor->value;
    }
    catchUp();
}

void TensorPanel::withdraw(const QString& reason)
{
    reason_ = reason;
    lacksValue_ = false;
    if (std::exchange(shown_, nullptr)) {
        clearValue();
    }
}

void TensorPanel::catchUp()
{
    if (shown_) {
        showReadoutOf({});
        showElement(selectedElement());
    } else if (lacksValue_ && requested_) {
        showAbsence(reason_, *requested_);
    } else {
        showHint(reason_);
    }
    if (pendingAction_ && !loading_.isRunning()) {
        // The action may open a dialog, which should not hold up the delivery of a job.
        QTimer::singleShot(0, this, [this, action = std::exchange(pendingAction_, {})] {
            if (shown_) {
                session().attempt(action);
            } else {
                session().reportNotice(reason_.simplified());
            }
        });
    }
}

void TensorPanel::whenShown(std::function<void()> action)
{
    if (!session().model()) {
        session().reportNotice(tr("Open a model first (Ctrl+O)."));
        return;
    }
    pendingAction_ = std::move(action);
    session().showPanel(objectName());
    invalidate();
}

std::optional<int64_t> TensorPanel::selectedElement() const
{
    const Selection& selection = session().selection();
    const bool applies = shown_ && selection.tensor() == shown_->id && shown_->contains(selection.element());
    return applies ? selection.element() : std::nullopt;
}

void TensorPanel::selectElement(int64_t element)
{
    if (shown_ && session().selection().tensor() == shown_->id) {
        session().selection().selectElement(element);
    }
}

void TensorPanel::setContent(QWidget* content)
{
    body().insertWidget(1, content, 1);
    setFocusProxy(content);
}

QComboBox* TensorPanel::addChoice(const QString& id, const QString& name, const QString& tip, const QStringList& items)
{
    auto* choice = new QComboBox;
    nameControl(choice, id, name, tip);
    choice->addItems(items);
    controls_->addWidget(choice);
    return choice;
}

void TensorPanel::addStretch()
{
    auto* stretch = new QWidget;
    stretch->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    controls_->addWidget(stretch);
}

void TensorPanel::setReadout(const QString& text)
{
    readout_->setText(text);
}

void TensorPanel::showReadoutOf(std::optional<int64_t> element)
{
    element = element ? element : selectedElement();
    setReadout(shown_ && shown_->contains(element) ? shown_->describeElement(*element) : QString());
}

QString TensorPanel::askPngPath(const QString& suffix)
{
    return askSavePath(this, tr("Export as PNG"), fileStem(shown_->id) + suffix + ".png", tr("PNG image (*.png)"));
}

void restoreChoice(QComboBox& choice, const QJsonValue& index)
{
    choice.setCurrentIndex(std::clamp(index.toInt(), 0, choice.count() - 1));
}

} // namespace tensorstep::ui
