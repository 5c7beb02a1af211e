#include "ui/shell/crash_note.h"

#include "ui/framework/session/session.h"
#include "ui/framework/widgets/paths.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QStandardPaths>
#include <QUuid>

namespace tensorstep::ui {
namespace {

QDir notesFolder()
{
    return {QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/running"};
}

} // namespace

CrashNote::CrashNote(Session& session, QObject* parent)
    : QObject(parent),
      path_(notesFolder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".json")),
      lock_(path_ + ".lock")
{
    connect(&session, &Session::modelChanged, this, [this, &session] { write(session); });
}

CrashNote::~CrashNote()
{
    QFile::remove(path_);
}

void CrashNote::write(const Session& session)
{
    const ModelPtr& model = session.model();
    // Without a place to write, there is only no note.
    if (!model || !notesFolder().mkpath(".") || !(lock_.isLocked() || lock_.tryLock(0))) {
        QFile::remove(path_);
        return;
    }
    if (QFile file(path_); file.open(QIODevice::WriteOnly)) {
        file.write(QJsonDocument(
                       QJsonObject{{"model", fromPath(model->path)}, {"member", QString::fromStdString(model->member)}})
                       .toJson());
    }
}

std::optional<CrashNote::Contents> CrashNote::takeAbandoned()
{
    std::optional<Contents> latest;
    for (const QFileInfo& note : notesFolder().entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
        QLockFile lock(note.filePath() + ".lock");
        lock.setStaleLockTime(0);
        QFile file(note.filePath());
        if (!lock.tryLock(0) || !file.open(QIODevice::ReadOnly)) {
            continue;
        }
        const QJsonObject json = QJsonDocument::fromJson(file.readAll()).object();
        file.remove();
        if (!latest && json["model"].isString()) {
            latest = {json["model"].toString(), json["member"].toString()};
        }
    }
    return latest;
}

} // namespace tensorstep::ui
