#include "ui/graph/layout_task.h"

#include "ui/framework/widgets/controls.h"
#include "ui/graph/paint/surface.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace tensorstep::ui {

LayoutTask::LayoutTask(QWidget* parent)
    : QFrame(parent), message_(makePlainLabel()), bar_(new QProgressBar), button_(new QPushButton)
{
    setObjectName("layoutTask");
    auto* row = new QHBoxLayout(this);
    row->addWidget(message_);
    row->addWidget(bar_, 1);
    row->addWidget(button_);
    nameControl(bar_, "layoutProgress", tr("Layout progress"));
    nameControl(button_, "layoutButton", tr("Cancel or repeat the layout"));
    hide();

    ticker_.setInterval(200);
    connect(&ticker_, &QTimer::timeout, this, [this] {
        bar_->setValue(static_cast<int>(100 * share_->load()));
        show();
    });
    connect(button_, &QPushButton::clicked, this, [this] {
        if (job_.isRunning()) {
            showStopped(tr("The layout was cancelled."));
        } else {
            emit retryRequested();
        }
    });
    connect(&job_, &Job::failed, this,
            [this](const QString& cause) { showStopped(tr("The layout failed: %1").arg(cause)); });
}

void LayoutTask::start(const ModelPtr& model, int subgraph, const LayoutSettings& settings)
{
    graphTextWidths();
    share_ = std::make_shared<std::atomic<double>>(0);
    message_->setText(tr("Laying out the graph…"));
    button_->setText(tr("Cancel"));
    bar_->setValue(0);
    bar_->show();
    ticker_.start();
    job_.start(
        [model, subgraph, settings, share = share_](const CancelFlag& cancel) {
            return layOutSubgraph(model, subgraph, settings, cancel, [&](double done) { share->store(done); });
        },
        [this](const layout::ScenePtr& scene) {
            stop();
            emit finished(scene);
        });
}

void LayoutTask::stop()
{
    job_.cancel();
    ticker_.stop();
    hide();
}

void LayoutTask::showStopped(const QString& message)
{
    stop();
    message_->setText(message);
    button_->setText(tr("Lay Out"));
    bar_->hide();
    show();
}

} // namespace tensorstep::ui
