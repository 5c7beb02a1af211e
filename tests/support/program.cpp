#include "tests/support/program.h"

#include "tests/support/paths.h"

#include <QJsonDocument>
#include <QProcess>

namespace tensorstep::test {

QJsonObject ProgramResult::json() const
{
    return QJsonDocument::fromJson(output.toUtf8()).object();
}

ProgramResult runProgram(const QStringList& arguments, const QString& setUp)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
        environment.remove(name);
    }
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start("/bin/sh", QStringList{"-c", setUp + R"(; exec "$0" "$@")", buildPath("tensorstep")} + arguments);
    const bool exited = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, QString::fromUtf8(process.readAllStandardOutput()),
            QString::fromUtf8(process.readAllStandardError())};
}

} // namespace tensorstep::test
