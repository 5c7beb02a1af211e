#pragma once

#include "ui/framework/session/job.h"

#include <QPointer>

class QProgressDialog;

namespace tensorstep::ui {

/// Offers to cancel a job, if it takes long enough to notice.
class WaitingDialog : public QObject {
public:
    /// It belongs to the job, and hides when that fails.
    WaitingDialog(Job& job, QWidget& over);

    void show(const QString& text);
    void hide();

private:
    Job* job_;
    QWidget* over_;
    QPointer<QProgressDialog> dialog_;
};

} // namespace tensorstep::ui
