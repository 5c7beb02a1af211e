#include "ui/framework/panel/analysis_controls.h"

#include "ui/framework/session/session.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"

#include <QFileInfo>
#include <QLabel>
#include <QMenu>
#include <QToolBar>
#include <QToolButton>

namespace tensorstep::ui {

QLabel* makeRemark(const QString& text)
{
    QLabel* remark = makePlainLabel(text);
    remark->setForegroundRole(QPalette::PlaceholderText);
    remark->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    remark->setMinimumWidth(1);
    remark->setIndent(6);
    return remark;
}

void addExportButton(QToolBar& bar, const QList<QAction*>& exports)
{
    auto* button = new QToolButton;
    nameControl(button, {}, QObject::tr("Export"), QObject::tr("Export"));
    button->setIcon(icon("save"));
    button->setAutoRaise(true);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    button->menu()->setToolTipsVisible(true);
    button->menu()->addActions(exports);
    bar.addWidget(button);
}

void saveInBackground(Session& session, QWidget* owner, const SaveRequest& request,
                      std::function<void(const Path& path, const CancelFlag&)> write)
{
    const QString stem = QFileInfo(session.model()->path).completeBaseName();
    const QString path = askSavePath(owner, request.title, stem + request.ending, request.filter);
    if (path.isEmpty()) {
        return;
    }
    // A job of its own, so that a second export does not cancel this one.
    auto* job = new Job(owner);
    QObject::connect(job, &Job::failed, &session, &Session::reportError);
    QObject::connect(job, &Job::failed, job, &QObject::deleteLater);
    job->start(
        [write = std::move(write), path](const CancelFlag& cancel) {
            write(toPath(path), cancel);
            return QObject::tr("Saved %1.").arg(path);
        },
        [job, &session](const QString& notice) {
            session.reportNotice(notice);
            job->deleteLater();
        });
}

} // namespace tensorstep::ui
