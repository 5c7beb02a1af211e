#pragma once

#include <QObject>

#include <memory>

namespace tensorstep::test {

using MakeSuite = std::unique_ptr<QObject> (*)();

/// Files a Qt Test class under the name of its source file, such as "model_test".
bool addSuite(const char* sourceFile, MakeSuite make);
/// Runs the suite that the first argument names, and leaves the other arguments to Qt Test. Needs an application.
int runSuite();

} // namespace tensorstep::test

/// Takes the place of QTEST_MAIN: the tests of a folder are one program, which is quicker to build.
#define TENSORSTEP_TEST(Class)                                                                                         \
    static const bool kIsAdded =                                                                                       \
        tensorstep::test::addSuite(__FILE__, [] { return std::unique_ptr<QObject>(new (Class)); });
