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

/// Runs the built `tensorstep` with no display.
ProgramResult runProgram(const QStringList& arguments);

} // namespace tensorstep::test
