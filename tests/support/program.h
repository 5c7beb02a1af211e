#pragma once

#include <QJsonObject>
#include <QStringList>

namespace tensorstep::test {

struct ProgramResult {
    /// -1 after a crash or a hang.
    int exitCode = -1;
    QString output;
    QString errors;

    QJsonObject json() const;
};

/// Runs the built `tensorstep` with no display, after the shell command `setUp`, such as a `ulimit`.
ProgramResult runProgram(const QStringList& arguments, const QString& setUp = ":");

} // namespace tensorstep::test
