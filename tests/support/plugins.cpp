#include "tests/support/plugins.h"

#include "tests/support/paths.h"

#include <QCoreApplication>
#include <QDir>

namespace tensorstep::test {
namespace {

/// From the process's state on: its parent comes second. Empty when it is gone.
QList<QByteArray> statusOf(const QString& process)
{
    QFile file("/proc/" + process + "/stat");
    const QByteArray line = file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
    return line.isEmpty() ? QList<QByteArray>() : line.mid(line.lastIndexOf(')') + 2).split(' ');
}

} // namespace

std::string testPlugin(const QString& name)
{
    return buildPath("tests/plugins/lib" + name + ".so").toStdString();
}

ModelBuilder customNode(const std::string& op, const std::string& options, DataType type)
{
    ModelBuilder m;
    const int x = m.input({"x", type, {2}});
    m.customOp(op, {x}, {m.output({"y", type, {2}})}, asBytes(options));
    return m;
}

QList<qint64> childProcesses()
{
    QList<qint64> children;
    for (const QString& process : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs)) {
        if (statusOf(process).value(1).toLongLong() == QCoreApplication::applicationPid()) {
            children.append(process.toLongLong());
        }
    }
    return children;
}

bool isRunning(qint64 process)
{
    return statusOf(QString::number(process)).value(0, "Z") != "Z";
}

} // namespace tensorstep::test
