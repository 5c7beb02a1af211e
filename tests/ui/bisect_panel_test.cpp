#include "core/io/npz.h"
#include "tests/support/runners.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"

#include <QLineEdit>
#include <QTextBrowser>
#include <QTreeView>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

void startBisecting(const WindowFixture& w, const QString& command)
{
    w.trigger("bisect");
    w.find<QLineEdit>("bisectCommand").setText(command);
    QTest::keyClick(&w.find<QLineEdit>("bisectCommand"), Qt::Key_Return);
}

QString verdict(const WindowFixture& w)
{
    return w.find<QTextBrowser>("bisectVerdict").toPlainText();
}

int runCount(const WindowFixture& w)
{
    return w.find<QTreeView>("bisectRuns").model()->rowCount();
}

} // namespace

class BisectPanelTest : public QObject {
    Q_OBJECT

private slots:
    void selectsTheSuspectAndSavesIt()
    {
        const WindowFixture w;
        w.open(sumsModel(4));
        startBisecting(w, faultyRunner("crash --at sum2"));
        QTRY_VERIFY_WITH_TIMEOUT(w.action("saveBisected").isEnabled(), 120'000);
        VERIFY_CONTAINS(verdict(w), "The suspect is node 2 (ADD): when it runs alone, the runner crashed with SIGSEGV");
        VERIFY_CONTAINS(verdict(w), "planted <b>crash</b>");
        QVERIFY(w.selection().node() == (NodeId{0, 2}));
        VERIFY_CONTAINS(rowText(*w.find<QTreeView>("bisectRuns").model(), 0), "the whole model");
        w.chooseFileWhenAsked(w.path("bug.tflite"));
        w.trigger("saveBisected");
        QCOMPARE(openModel(w.path("bug.tflite").toStdString())->subgraphs[0].operators.size(), 1);
        QCOMPARE(readNpz(w.path("bug_values.npz").toStdString()).size(), 2);

        w.openSample("shapes_int8.tflite");
        QCOMPARE(runCount(w), 0);
        QVERIFY(!w.action("saveBisected").isEnabled());
    }

    void cancellingEndsTheRunner()
    {
        const WindowFixture w;
        w.open(sumsModel(4));
        startBisecting(w, QString("sh -c 'ln -s /proc/$$ \"$0\"; sleep 600' '%1'").arg(w.path("process")));
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(w.path("process")), 60'000);
        QVERIFY(!w.action("startBisect").isEnabled());
        w.trigger("cancelBisect");
        QCOMPARE(verdict(w), "Cancelled.");
        QTRY_VERIFY_WITH_TIMEOUT(!QFile::exists(w.path("process")), 60'000);
        QVERIFY(w.action("startBisect").isEnabled());
    }

    void aCommandRunsOnlyWhenTheUserSeesIt()
    {
        WindowFixture w;
        w.open(sumsModel(4));
        startBisecting(w, "no-such-runner");
        w.settle();
        VERIFY_CONTAINS(verdict(w), "The runner 'no-such-runner': cannot start");
        QVERIFY(w.panel("bisect").saveState().isEmpty());
        w.panel("outputs");
        w.restartApplication();
        w.open(w.path("model.tflite"));
        w.trigger("startBisect");
        QCOMPARE(w.find<QLineEdit>("bisectCommand").text(), "no-such-runner");
        VERIFY_CONTAINS(verdict(w), "type a command");
    }
};

TENSORSTEP_TEST(BisectPanelTest)
#include "bisect_panel_test.moc"
