#include "tests/support/suite.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QTest>

namespace tensorstep::test {
namespace {

QMap<QString, MakeSuite>& suites()
{
    static QMap<QString, MakeSuite> all;
    return all;
}

} // namespace

bool addSuite(const char* sourceFile, MakeSuite make)
{
    suites().insert(QFileInfo(sourceFile).baseName(), make);
    return true;
}

int runSuite()
{
    QStringList arguments = QCoreApplication::arguments();
    const MakeSuite make = arguments.size() > 1 ? suites().value(arguments.takeAt(1)) : nullptr;
    if (make == nullptr) {
        qCritical("Name one of: %s", qPrintable(suites().keys().join(' ')));
        return 2;
    }
    return QTest::qExec(make().get(), arguments);
}

} // namespace tensorstep::test
