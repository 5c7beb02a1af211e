#pragma once

#include "tests/support/model_builder.h"

#include <QList>

namespace tensorstep::test {

/// The path of one of tests/plugins: "faulty".
std::string testPlugin(const QString& name);

/// One custom node from `x` to `y`, both of shape [2].
ModelBuilder customNode(const std::string& op, const std::string& options = {}, DataType type = DataType::Float32);

/// The processes that this one has started and not yet collected.
QList<qint64> childProcesses();
/// False for a process that has ended, collected or not.
bool isRunning(qint64 process);

} // namespace tensorstep::test
