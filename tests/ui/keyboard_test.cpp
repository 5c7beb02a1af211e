// The window without a mouse, and as a screen reader finds it.

#include "tests/support/errors.h"
#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/widgets/plot.h"

#include <QAbstractButton>
#include <QAbstractSpinBox>
#include <QMenu>
#include <QMenuBar>
#include <QTextBrowser>
#include <QToolBar>
#include <ranges>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

QList<const QAction*> entriesOf(const QWidget& menu)
{
    QList<const QAction*> entries;
    for (const QAction* action : menu.actions()) {
        if (action->menu() != nullptr) {
            entries += entriesOf(*action->menu());
        } else if (!action->isSeparator()) {
            entries << action;
        }
    }
    return entries;
}

/// Shows each panel once, so that all their controls exist.
void visitPanels(const WindowFixture& f)
{
    f.openSample("shapes_int8.tflite");
    f.press(Qt::Key_F10);
    // The wide ones first, because they close others for room.
    for (const ui::Panel* panel : f.window().panels() | std::views::reverse) {
        f.panel(panel->objectName());
    }
}

/// Whether Qt made the widget as a part of another control, whose name it goes by.
bool isPartOfControl(const QWidget& widget)
{
    for (const QWidget* outer = widget.parentWidget(); outer != nullptr; outer = outer->parentWidget()) {
        for (const char* type : {"QComboBox", "QAbstractSpinBox", "QAbstractScrollArea", "QLineEdit", "QTabBar"}) {
            if (outer->inherits(type) && !outer->inherits("QScrollArea")) {
                return true;
            }
        }
    }
    return widget.objectName().startsWith("qt_");
}

const ui::Panel* focusedPanel(const WindowFixture& f)
{
    for (const ui::Panel* panel : f.window().panels()) {
        if (panel->isAncestorOf(f.window().focusWidget())) {
            return panel;
        }
    }
    return nullptr;
}

} // namespace

class KeyboardTest : public QObject {
    Q_OBJECT

private slots:
    void theListOfKeysFitsTheWindow()
    {
        const WindowFixture f;
        f.trigger("shortcuts");
        const auto& list = f.find<QTextBrowser>("shortcutList");
        QVERIFY(list.isVisible() && list.window()->height() < f.window().height());
        VERIFY_CONTAINS(list.toPlainText(), "Step Back");
    }

    void everyActionIsInTheMenuBar()
    {
        const WindowFixture f;
        visitPanels(f);
        const QList<const QAction*> entries = entriesOf(*f.window().menuBar());
        QStringList missing;
        for (const QAction* action : f.window().findChildren<QAction*>()) {
            // The chart menus list the charts that are on screen when they open.
            const bool ofChart = qobject_cast<ui::Plot*>(action->parent()) != nullptr;
            const bool ours = !action->objectName().isEmpty() && !action->objectName().startsWith("_q_");
            if (ours && !ofChart && !entries.contains(action)) {
                missing << action->objectName();
            }
        }
        QCOMPARE(missing.join(' '), "");
    }

    void everyEntryHasATipAndKeysOfItsOwn()
    {
        const WindowFixture f;
        visitPanels(f);
        QMap<QString, const QAction*> keys;
        QStringList withoutTip;
        for (const QAction* action : entriesOf(*f.window().menuBar())) {
            // Without a tip of its own, an action repeats its text.
            if (action->isEnabled() && action->toolTip() == action->iconText()) {
                withoutTip << action->text();
            }
            if (!action->shortcut().isEmpty() && action->shortcutContext() == Qt::WindowShortcut) {
                const QString key = action->shortcut().toString();
                QVERIFY2(keys.value(key, action) == action, qPrintable(key));
                keys[key] = action;
            }
        }
        QCOMPARE(withoutTip.join(", "), "");
        QVERIFY(keys.contains("F10"));
    }

    void everyControlHasAnAccessibleName()
    {
        const WindowFixture f;
        visitPanels(f);
        QStringList nameless;
        for (const QWidget* widget : f.window().findChildren<QWidget*>()) {
            const auto* button = qobject_cast<const QAbstractButton*>(widget);
            const bool isControl = button != nullptr || (widget->focusPolicy() & Qt::TabFocus) != 0 ||
                                   qobject_cast<const ui::Plot*>(widget) != nullptr;
            // A banner's button gets its text with the message.
            const bool named = !widget->accessibleName().isEmpty() ||
                               (button != nullptr &&
                                (!button->text().isEmpty() || button->parent()->inherits("tensorstep::ui::Banner")));
            if (isControl && !named && !isPartOfControl(*widget) && !widget->inherits("QCustomPlot")) {
                nameless << QString("%1 in %2")
                                .arg(widget->metaObject()->className(),
                                     widget->parentWidget()->metaObject()->className());
            }
        }
        QCOMPARE(nameless.join(", "), "");
    }

    void keysReachEveryPanel()
    {
        const WindowFixture f;
        visitPanels(f);
        f.press(Qt::Key_1, Qt::ControlModifier);
        for (const ui::Panel* panel : f.window().panels()) {
            QVERIFY2(focusedPanel(f) == panel && panel->isOnScreen(), qPrintable(panel->objectName()));
            f.press(Qt::Key_Tab, Qt::ControlModifier);
        }
        QCOMPARE(focusedPanel(f), f.window().panel("graph"));
        f.press(Qt::Key_Tab, Qt::ControlModifier | Qt::ShiftModifier);
        QCOMPARE(focusedPanel(f), f.window().panels().back());
    }

    void tabLeavesEveryControl()
    {
        const WindowFixture f;
        visitPanels(f);
        for (const ui::Panel* panel : f.window().panels()) {
            f.trigger(panel->objectName() + "Focus");
            for (int presses = 0; focusedPanel(f) == panel; ++presses) {
                QVERIFY2(presses < 100, qPrintable(panel->objectName()));
                QTest::keyClick(f.window().focusWidget(), Qt::Key_Tab);
            }
        }
    }

    void aNodeIsChosenAndRunFromTheKeyboard()
    {
        const WindowFixture f;
        f.open(chainModel());
        f.press(Qt::Key_Tab, Qt::ControlModifier);
        f.press(Qt::Key_End, Qt::ControlModifier);
        f.press(Qt::Key_Up);
        QCOMPARE(f.selection().node(), (NodeId{0, 1}));
        f.trigger("runThroughSelection");
        QCOMPARE(f.snapshot().lastDoneNode(), (NodeId{0, 1}));
    }
};

TENSORSTEP_TEST(KeyboardTest)
#include "keyboard_test.moc"
