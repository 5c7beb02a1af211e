#include "app/cli/library_messages.h"

#include <QStringList>

#include <cstdio>
#include <mutex>

namespace tensorstep::app {
namespace {

void keepUntilFatal(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message)
{
    constexpr int kKept = 4;
    // Never destroyed, because Qt also speaks while the program exits.
    static auto& mutex = *new std::mutex;
    static auto& latest = *new QStringList;
    const std::scoped_lock lock(mutex);
    latest << message;
    if (latest.size() > kKept) {
        latest.removeFirst();
    }
    if (type == QtFatalMsg) {
        std::fputs(qPrintable(latest.join('\n') + '\n'), stderr);
    }
}

} // namespace

void silenceLibraries()
{
    if (!qEnvironmentVariableIsSet("QT_LOGGING_RULES")) {
        qInstallMessageHandler(keepUntilFatal);
    }
    // For the child process that loads TensorFlow, whose failures come back as messages anyway.
    qputenv("TF_CPP_MIN_LOG_LEVEL", qEnvironmentVariable("TF_CPP_MIN_LOG_LEVEL", "3").toLocal8Bit());
}

} // namespace tensorstep::app
