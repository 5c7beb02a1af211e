#include "ui/shell/automatic_workspace.h"

#include "core/platform/atomic_file.h"
#include "ui/framework/widgets/paths.h"

#include <QCryptographicHash>
#include <QDir>
#include <QLockFile>
#include <QStandardPaths>

namespace tensorstep::ui {
namespace {

QByteArray contentsOf(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

/// Edits are equal only when they share their value, which those that were read again do not.
void shareValues(std::vector<Edit>& edits, const std::vector<Edit>& known)
{
    for (Edit& edit : edits) {
        const auto same = std::ranges::find_if(known, [&](const Edit& other) {
            return other.tensor == edit.tensor && other.write == edit.write && other.value == edit.value;
        });
        edit.value = same != known.end() ? same->value : edit.value;
    }
}

} // namespace

QString AutomaticWorkspace::pathFor(const Model& model)
{
    const QByteArray key = QCryptographicHash::hash(
        QByteArray::fromStdString(model.path.string() + '\n' + model.member), QCryptographicHash::Sha256);
    return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/workspaces/" +
           key.toHex().left(24) + ".tensorstep";
}

std::optional<FittedWorkspace> AutomaticWorkspace::read()
{
    const std::scoped_lock lock(mutex_);
    if (!QFileInfo::exists(path_)) {
        return std::nullopt;
    }
    const WorkspaceFile file = WorkspaceFile::read(toPath(path_));
    FittedWorkspace fitted = file.fitTo(model_, hash_);
    text_ = QByteArray::fromStdString(file.text());
    own_ = stored_ = fitted.workspace;
    return fitted;
}

QString AutomaticWorkspace::save(const Workspace& workspace, int64_t serial)
{
    const std::scoped_lock lock(mutex_);
    if (serial <= serial_) {
        return {};
    }
    const QString folder = QFileInfo(path_).absolutePath();
    QDir().mkpath(folder);
    // Without the lock, as on a full disk, writing is still tried, and says what is wrong.
    QLockFile otherWindows(path_ + ".lock");
    otherWindows.tryLock(std::chrono::seconds(5));

    model_ = workspace.scenario.model;
    if (const QByteArray text = contentsOf(path_); text != text_ && !text.isEmpty()) {
        stored_ = WorkspaceFile(text.toStdString(), toPath(path_)).fitTo(model_, hash_).workspace;
        shareValues(stored_.scenario.edits, own_.scenario.edits);
        text_ = text;
    }
    QString overruled;
    const std::vector<Invocation>& mine = workspace.scenario.invocations;
    if (const auto& theirs = stored_.scenario.invocations;
        mine != own_.scenario.invocations && theirs != own_.scenario.invocations && theirs != mine) {
        overruled = QString(path_).replace(".tensorstep", ".other.tensorstep");
        writeFileAtomically(toPath(overruled), text_.toStdString());
    }
    Workspace merged = mergedWorkspace(own_, workspace, stored_);
    const std::string text = workspaceText(merged, hash_, toPath(folder));
    writeFileAtomically(toPath(path_), text);
    text_ = QByteArray::fromStdString(text);
    stored_ = std::move(merged);
    own_ = workspace;
    serial_ = serial;
    return overruled;
}

} // namespace tensorstep::ui
