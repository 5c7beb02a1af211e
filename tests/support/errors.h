#pragma once

#include "core/base/error.h"

#include <QString>
#include <QTest>

namespace tensorstep::test {

/// The message of the Error that `action` throws; empty when it throws none.
template <class Action>
QString errorOf(const Action& action)
{
    try {
        action();
    } catch (const Error& error) {
        return QString::fromUtf8(error.what());
    }
    return {};
}

inline QString asQString(const QString& text)
{
    return text;
}

inline QString asQString(const std::string& text)
{
    return QString::fromStdString(text);
}

} // namespace tensorstep::test

/// Shows the whole text when `part` is not in it.
#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString wholeText = tensorstep::test::asQString(text);                                                   \
        QVERIFY2(wholeText.contains(part), qPrintable("got: " + wholeText));                                           \
    } while (false)
