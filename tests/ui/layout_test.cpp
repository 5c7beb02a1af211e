// Which panels have the window's room, and when.

#include "tests/support/sample_models.h"
#include "tests/support/suite.h"
#include "tests/support/vision_models.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/result_display/result_picture.h"

#include <QDockWidget>
#include <QLineEdit>
#include <QScreen>
#include <QSettings>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr auto kAsInstalled = WindowFixture::Layout::AsInstalled;

QString onScreen(const WindowFixture& f)
{
    QStringList ids;
    for (const ui::Panel* panel : f.window().panels()) {
        if (panel->isOnScreen()) {
            ids << panel->objectName();
        }
    }
    return ids.join(' ');
}

double shareOfWindow(const WindowFixture& f, const QString& id)
{
    const auto area = [](const QWidget& widget) { return 1.0 * widget.width() * widget.height(); };
    return area(*f.window().panel(id)) / area(f.window());
}

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void panelsAppearWhenTheyHaveSomethingToShow()
    {
        const WindowFixture f(kAsInstalled);
        f.open(chainModel());
        QCOMPARE(onScreen(f), "graph inspector");
        QVERIFY(shareOfWindow(f, "graph") > 0.6);
        f.selection().selectNode({0, 1});
        f.settle();
        QCOMPARE(onScreen(f), "graph inspector");
        f.press(Qt::Key_F10);
        QCOMPARE(onScreen(f), "graph inspector node image");
        QVERIFY(shareOfWindow(f, "graph") > 0.35 && shareOfWindow(f, "image") > 0.2);
        f.press(Qt::Key_F5);
        QCOMPARE(onScreen(f), "graph inspector node image outputs");
        QVERIFY(shareOfWindow(f, "outputs") > 0.1);

        f.openSample("shapes_float.tflite");
        QCOMPARE(onScreen(f), "graph inspector");
        f.press(Qt::Key_F5);
        QCOMPARE(onScreen(f), "graph inspector outputs");
    }

    void inputsAppearWhenOnlySomeAreGiven()
    {
        const WindowFixture f(kAsInstalled);
        f.open(leakyModel(1));
        f.session().setInputSources(0, {{0, {.kind = InputSource::Kind::Ones}}});
        f.settle();
        QCOMPARE(onScreen(f), "graph inputs inspector");
    }

    void aClosedPlaceStaysClosed()
    {
        const WindowFixture f(kAsInstalled);
        f.open(chainModel());
        f.press(Qt::Key_F10);
        QVERIFY(f.action("showTensorPanels").isChecked());
        f.press(Qt::Key_3, Qt::ControlModifier);
        f.press(Qt::Key_F10);
        QCOMPARE(onScreen(f), "graph inspector node");
    }

    void onlyTheUsersChoicesAreRemembered()
    {
        WindowFixture f(kAsInstalled);
        f.open(chainModel());
        f.press(Qt::Key_2, Qt::ControlModifier);
        f.panel("inspector").parentWidget()->close();
        f.panel("memory");
        f.restartApplication();
        f.openSample("shapes_float.tflite");
        QCOMPARE(onScreen(f), "graph operators");
        f.trigger("resetLayout");
        QCOMPARE(onScreen(f), "graph inspector");
    }

    void theFirstReleasesLayoutLoads()
    {
        const WindowFixture f(kAsInstalled);
        const QSettings saved(sourcePath("tests/data/settings/first_release.conf"), QSettings::IniFormat);
        QSettings().setValue("window/docks", saved.value("window/docks"));
        f.open(chainModel());
        QCOMPARE(onScreen(f), "graph operators inspector node image outputs");
    }

    void anyPanelTakesTheWindowAndGivesItBack()
    {
        const WindowFixture f(kAsInstalled);
        f.open(chainModel());
        f.press(Qt::Key_F10);
        for (const ui::Panel* panel : f.window().panels()) {
            const QString id = panel->objectName();
            f.trigger(id + "Focus");
            const QString before = onScreen(f);
            const QSize size = panel->size();
            f.press(Qt::Key_F12);
            QCOMPARE(onScreen(f), id);
            QVERIFY2(shareOfWindow(f, id) > 0.8, qPrintable(id));
            f.press(Qt::Key_F12);
            QCOMPARE(onScreen(f), before);
            QCOMPARE(panel->size(), size);
        }
    }

    void theGraphComesBackWhenItIsNeeded()
    {
        WindowFixture f(kAsInstalled);
        f.open(chainModel());
        f.trigger("valuesFocus");
        f.press(Qt::Key_F12);
        f.press(Qt::Key_F10);
        QCOMPARE(onScreen(f), "values");
        f.press(Qt::Key_F, Qt::ControlModifier);
        QVERIFY(f.find<QLineEdit>("searchField").hasFocus());

        f.trigger("inspectorFocus");
        f.press(Qt::Key_F12);
        f.restartApplication();
        f.openSample("shapes_float.tflite");
        QCOMPARE(onScreen(f), "graph inspector");
    }

    void aResultOnAPhotographBorrowsTheWindow()
    {
        const WindowFixture f(kAsInstalled);
        f.open(detectorModel());
        f.press(Qt::Key_F5);
        // Boxes on noise are not worth the room.
        QCOMPARE(onScreen(f), "graph inspector outputs");
        f.drop(saveWidePhoto(f.path("photo.png")));
        f.press(Qt::Key_F5);
        QCOMPARE(onScreen(f), "outputs");
        QVERIFY(dynamic_cast<ui::ResultPicture&>(f.find<QWidget>("outputPicture")).pictureFrame().width() > 1000);
        f.trigger("restart");
        QVERIFY(onScreen(f).startsWith("graph"));
        f.press(Qt::Key_F5);
        QCOMPARE(onScreen(f), "outputs");

        f.press(Qt::Key_F12);
        f.trigger("restart");
        f.press(Qt::Key_F5);
        QVERIFY(onScreen(f).startsWith("graph") && onScreen(f).endsWith("outputs"));
    }

    void aResultDoesNotInterruptStepping()
    {
        const WindowFixture f(kAsInstalled);
        f.open(detectorModel());
        f.drop(saveWidePhoto(f.path("photo.png")));
        while (!f.snapshot().finished()) {
            f.press(Qt::Key_F10);
        }
        QVERIFY(onScreen(f).startsWith("graph") && onScreen(f).endsWith("outputs"));
    }

    void compareGetsTheWholeBottom()
    {
        const WindowFixture f(kAsInstalled);
        f.open(chainModel());
        f.press(Qt::Key_F10);
        const ui::Panel& compare = f.panel("compare");
        f.press(Qt::Key_F10);
        QVERIFY(compare.width() > 950 && compare.height() > 320);
        f.press(Qt::Key_4, Qt::ControlModifier);
        f.press(Qt::Key_F10, Qt::ShiftModifier);
        QCOMPARE(onScreen(f), "graph inspector node image");
    }

    void theFirstWindowFitsTheScreen()
    {
        const WindowFixture f(kAsInstalled);
        ui::MainWindow first;
        first.show();
        first.openFile(sourcePath("resources/samples/flex_and_custom.tflite"));
        QTRY_VERIFY(first.session().model() && first.isSettled());
        const QSize room = first.screen()->availableSize();
        QVERIFY(first.width() <= room.width() && first.height() + 40 <= room.height());
    }
};

TENSORSTEP_TEST(LayoutTest)
#include "layout_test.moc"
