#include "tests/support/paths.h"

#include <QCoreApplication>
#include <QDir>

namespace tensorstep::test {

QString sourcePath(const QString& relative)
{
    return QDir::cleanPath(QCoreApplication::applicationDirPath() + "/" SOURCE_FROM_TESTS "/" + relative);
}

QString buildPath(const QString& relative)
{
    return QDir::cleanPath(QCoreApplication::applicationDirPath() + "/../" + relative);
}

} // namespace tensorstep::test
