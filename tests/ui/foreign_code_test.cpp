// The window outlives whatever a plugin or TensorFlow does.

#include "core/runtime/elements.h"
#include "tests/support/plugins.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/shell/engine_dialog.h"

#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

struct Hosting : WindowFixture {
    explicit Hosting(const std::string& plan)
    {
        session().setEngine({.plugins = {{testPlugin("faulty")}}});
        open(customNode("Faulty", plan));
        give("1 2");
    }

    void give(const std::string& numbers) const
    {
        session().setInputSources(0, {{0, {.kind = InputSource::Kind::Text, .text = numbers}}});
        settle();
    }

    QString status() const { return find<QLabel>("status").text(); }
};

} // namespace

class ForeignCodeTest : public QObject {
    Q_OBJECT

private slots:
    void crashFailsTheNodeAndLosesNothing()
    {
        const Hosting f("invoke segfault");
        f.session().setWatches({{0, 1}});
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(f.status(), "Failed at #0 Faulty");
        VERIFY_CONTAINS(f.snapshot().stop.message, "SIGSEGV");
        VERIFY_CONTAINS(f.snapshot().stop.message, "faulty");
        f.give("-1 2");
        f.press(Qt::Key_F5);
        QCOMPARE(numberAt(f.snapshot().computedValue(f.session().watches().at(0)), 1), 4.0);
    }

    void pauseEndsAHungCallThatTheStatusNames()
    {
        const Hosting f("invoke hang");
        f.action("run").trigger();
        QTRY_VERIFY(f.status().startsWith("Running #0 Faulty"));
        f.action("pause").trigger();
        QTRY_VERIFY(!f.session().isRunning());
        QCOMPARE(f.snapshot().nextNode(), (NodeId{0, 0}));
        f.give("-1 2");
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(f.status(), "Finished");
    }

    void timeoutFromTheDialogEndsAHungCall()
    {
        const Hosting f("invoke hang");
        f.trigger("engineSettings");
        f.find<QDoubleSpinBox>("kernelTimeout").setValue(1);
        f.find<QDialog>("engineDialog").accept();
        f.press(Qt::Key_F5);
        VERIFY_CONTAINS(f.status(), "Failed at #0 Faulty");
    }

    void closingEndsAHungCallAndItsProcess()
    {
        Hosting f("invoke hang");
        f.action("run").trigger();
        QTRY_VERIFY(f.status().startsWith("Running #0 Faulty"));
        QVERIFY(!childProcesses().isEmpty());
        f.restartApplication();
        QTRY_VERIFY(childProcesses().isEmpty());
    }

    void pauseEndsALoadThatHangs()
    {
        const WindowFixture f;
        f.open(customNode("Faulty"));
        qputenv("FAULTY_PLUGIN", "load hang");
        f.session().setEngine({.plugins = {{testPlugin("faulty")}}});
        QTRY_VERIFY(f.session().isBusy() && f.action("pause").isEnabled());
        f.action("pause").trigger();
        QTRY_VERIFY(!f.session().isBusy());
        qunsetenv("FAULTY_PLUGIN");
        QVERIFY(f.session().engine().plugins.empty());
    }

    void choosesTensorFlowWithoutARestart()
    {
        WindowFixture f;
        f.session().setEngine({.flex = FlexMode::TensorFlow});
        f.openSample("flex_and_custom.tflite");
        const std::vector<Operator>& nodes = f.session().model()->subgraphs[0].operators;
        const auto isFlex = [&](const Operator& op) {
            return f.session().model()->operatorCodes[op.code].name().starts_with("Flex");
        };
        const NodeId flex{0, static_cast<int>(std::ranges::find_if(nodes, isFlex) - nodes.begin())};
        const auto choose = [&](const QString& library) {
            f.trigger("engineSettings");
            f.find<QLineEdit>("tensorFlowLibrary").setText(library);
            f.find<QDialog>("engineDialog").accept();
            QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
            f.settle();
        };
        choose(f.path("absent.so"));
        VERIFY_CONTAINS(f.session().support(flex).reason, "absent.so");

        const QString library = qEnvironmentVariable("TENSORSTEP_LIBTENSORFLOW");
        if (library.isEmpty()) {
            QSKIP("TENSORSTEP_LIBTENSORFLOW is not set");
        }
        choose(library);
        QVERIFY(!f.session().support(flex).isNull());
        QCOMPARE(ui::rememberedEngineOptions().tensorFlowLibrary, library.toStdString());
    }
};

TENSORSTEP_TEST(ForeignCodeTest)
#include "foreign_code_test.moc"
