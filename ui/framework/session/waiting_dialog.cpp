#include "ui/framework/session/waiting_dialog.h"

#include <QProgressDialog>

#include <utility>

namespace tensorstep::ui {

WaitingDialog::WaitingDialog(Job& job, QWidget& over) : QObject(&job), job_(&job), over_(&over)
{
    connect(job_, &Job::failed, this, &WaitingDialog::hide);
}

void WaitingDialog::show(const QString& text)
{
    hide();
    dialog_ = new QProgressDialog(text, tr("Cancel"), 0, 0, over_);
    dialog_->setWindowModality(Qt::WindowModal);
    dialog_->setMinimumDuration(400);
    dialog_->setValue(0);
    connect(dialog_, &QProgressDialog::canceled, this, [this] {
        job_->cancel();
        hide();
    });
}

void WaitingDialog::hide()
{
    if (QProgressDialog* dialog = std::exchange(dialog_, nullptr)) {
        dialog->reset();
        dialog->deleteLater();
    }
}

} // namespace tensorstep::ui
