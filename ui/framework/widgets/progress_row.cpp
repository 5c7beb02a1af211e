#include "ui/framework/widgets/progress_row.h"

#include "ui/framework/widgets/controls.h"

#include <QAction>
#include <QBoxLayout>
#include <QFileDialog>
#include <QProgressBar>
#include <QToolButton>

namespace tensorstep::ui {

ProgressRow::ProgressRow(const QString& id, QAction* cancel) : bar_(new QProgressBar), cancel_(cancel)
{
    cancel->setIconText(tr("Cancel"));
    auto* button = new QToolButton;
    button->setDefaultAction(cancel);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(6, 2, 6, 2);
    row->addWidget(bar_, 1);
    row->addWidget(button);
    nameControl(bar_, id, tr("Progress"));
    bar_->setFormat(tr("%v of %m inputs"));
    poll_.setInterval(33);
    connect(&poll_, &QTimer::timeout, this, [this] {
        const FolderProgress::Counts counts = *progress_.counts_;
        bar_->setMaximum(counts.total);
        bar_->setValue(counts.done);
    });
    stop();
}

void ProgressRow::follow(const FolderProgress& progress)
{
    progress_ = progress;
    bar_->setMaximum(0);
    cancel_->setEnabled(true);
    poll_.start();
    show();
}

void ProgressRow::stop()
{
    cancel_->setEnabled(false);
    poll_.stop();
    hide();
}

QString askFolder(QWidget* parent, const QString& title, const QString& start)
{
    QFileDialog dialog(parent, title, start);
    dialog.setFileMode(QFileDialog::Directory);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

} // namespace tensorstep::ui
