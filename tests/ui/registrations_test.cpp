#include "tests/support/errors.h"
#include "tests/support/flex_options.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/details_view.h"
#include "ui/graph/overlays/overlay_catalog.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QTest>
#include <QTreeView>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

constexpr TensorId kOutput{0, 3};

/// [-1, 2] → NEG → a custom operator → NEG.
ModelBuilder customModel(const std::string& name)
{
    ModelBuilder m;
    const int x = m.constant("x", Tensor::of<float>({2}, {-1, 2}));
    const int before = m.tensor({"before", DataType::Float32, {2}});
    const int after = m.tensor({"after", DataType::Float32, {2}});
    m.op(Op::Neg, {x}, {before});
    m.customOp(name, {before}, {after});
    m.op(Op::Neg, {after}, {m.output({"y", DataType::Float32, {2}})});
    return m;
}

struct Fixture : WindowFixture {
    explicit Fixture(const ModelBuilder& model)
    {
        open(model);
        panel("registrations");
    }

    QTreeView& table() const { return find<QTreeView>("registrationTable"); }
    ui::DetailsView& details() const { return find<ui::DetailsView>("registrationDetails"); }
    QString counts() const { return find<QLabel>("registrationCounts").text(); }

    void choose(const QString& title) const
    {
        const QAbstractItemModel& model = *table().model();
        table().setCurrentIndex(model.match(model.index(0, 0), Qt::DisplayRole, title).value(0));
        settle();
    }

    /// Follows the link with this text.
    void click(const QString& text) const
    {
        for (QTextCursor cursor; !(cursor = details().document()->find(text, cursor)).isNull();) {
            if (cursor.charFormat().isAnchor()) {
                details().follow(cursor.charFormat().anchorHref());
                settle();
                return;
            }
        }
        fail("there is no link {}", text.toStdString());
    }
};

} // namespace

class RegistrationsTest : public QObject {
    Q_OBJECT

private slots:
    void listsFlexNodesAndPartitions()
    {
        const Fixture f(mixedFlexModel());
        const QAbstractItemModelTester tester(f.table().model());
        QCOMPARE(rowText(*f.table().model(), 1), "FlexUnpack | 2 | native");
        QCOMPARE(f.counts(), "5 TensorFlow (Flex) nodes · 5 refused by the target");
        VERIFY_CONTAINS(f.details().toPlainText(), "Select TensorFlow op(s)");
        f.choose("Flex partition 0");
        VERIFY_CONTAINS(f.details().toPlainText(), "#0, #1, #2, #3");
        f.click("t7");
        QVERIFY(f.selection().tensor() == (TensorId{0, 7}));
        f.trigger("flexNone");
        VERIFY_CONTAINS(f.counts(), "5 nodes cannot run");
    }

    void checksAnotherTargetAndCopiesTheResolver()
    {
        const Fixture f(customModel("ethos-u"));
        VERIFY_CONTAINS(f.counts(), "1 refused");
        f.find<QComboBox>("registrationTarget").setCurrentText("TFLite Micro");
        f.settle();
        QCOMPARE(f.counts(), "1 node cannot run");
        f.trigger("copyResolver");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "resolver.AddEthosU();");
    }

    void oneTargetServesThePanelsAndTheGraph()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {2}});
        const int before = m.tensor({"before", DataType::Float32, {2}});
        const int after = m.tensor({"after", DataType::Float32, {2}});
        m.op(Op::Neg, {x}, {before});
        m.customOp("Mish", {before}, {after});
        m.op(Op::Neg, {after}, {m.output({"y", DataType::Float32, {2}})});
        Fixture f(m);
        const auto badges = [&] {
            const ui::OverlayPtr overlay = f.window().overlays().chosen()({f.session().model()});
            QStringList texts;
            std::ranges::transform(overlay->marks, std::back_inserter(texts), &ui::Overlay::Mark::text);
            return texts.join(", ");
        };
        f.find<QComboBox>("findingsTarget").setCurrentText("GPU delegate");
        f.settle();
        QCOMPARE(f.find<QComboBox>("registrationTarget").currentText(), "GPU delegate");
        QCOMPARE(badges(), "GPU 0, CPU, stays");
        f.choose("GPU partition 1");
        VERIFY_CONTAINS(f.details().toPlainText(), "stay on the CPU");

        f.find<QComboBox>("registrationTarget").setCurrentText("Task library");
        f.settle();
        VERIFY_CONTAINS(f.counts(), "the whole model is refused");
        f.choose("The whole model");
        VERIFY_CONTAINS(f.details().toPlainText(), "Missing audio format metadata");

        f.find<QComboBox>("registrationTarget").setCurrentText("LiteRT");
        f.find<QComboBox>("registrationTargetRelease").setCurrentText("2.14");
        f.settle();
        QCOMPARE(f.window().overlays().chosen().title, "On TensorFlow Lite 2.14");
        QCOMPARE(badges(), ", refused, ");
        f.restartApplication();
        f.open(f.path("model.tflite"));
        QCOMPARE(f.find<QComboBox>("findingsTargetRelease").currentText(), "2.14");
    }

    void suppliesOutputs_data()
    {
        QTest::addColumn<QString>("link");
        QTest::addColumn<float>("first");
        QTest::newRow("zeros") << "zeros" << 0.0F;
        QTest::newRow("input") << "its input" << -1.0F;
        QTest::newRow("file") << "a file" << -5.0F;
    }

    void suppliesOutputs()
    {
        QFETCH(const QString, link);
        QFETCH(const float, first);
        const Fixture f(customModel("<b>Mine"));
        VERIFY_CONTAINS(f.details().toPlainText(), "Encountered unresolved custom op: <b>Mine.");
        if (link == "a file") {
            f.chooseFileWhenAsked(saveBytes(f.path("value.csv"), asBytes("5,6\n")));
        }
        f.click(link);
        VERIFY_CONTAINS(f.details().toPlainText(), "Outputs supplied");
        f.press(Qt::Key_F5);
        QVERIFY(f.snapshot().finished() && f.snapshot().dependsOnSupplied({0, 2}));
        QCOMPARE(f.snapshot().computedValue(kOutput).values<float>()[0], first);
    }

    void loadsReloadsAndUnloadsAPlugin()
    {
        const Fixture f(customModel("Scale"));
        f.press(Qt::Key_F5);
        QVERIFY(f.snapshot().stop.reason == StopReason::NullRegistration);
        const QString library = f.path("libscale.so");
        QVERIFY(QFile::copy(buildPath("tests/plugins/libmicro_style.so"), library));
        f.chooseFileWhenAsked(library);
        f.click("load a plugin");
        f.press(Qt::Key_F5);
        QCOMPARE(f.snapshot().computedValue(kOutput).values<float>()[0], -2.0F);

        QVERIFY(QFile::remove(library) && QFile::copy(buildPath("tests/plugins/libmicro_style_rebuilt.so"), library));
        f.trigger("reloadPlugins");
        QCOMPARE(f.snapshot().computedValue(kOutput).values<float>()[0], -3.0F);

        f.find<QMenu>("unloadPluginMenu").actions().at(0)->trigger();
        f.settle();
        VERIFY_CONTAINS(f.counts(), "1 node cannot run");
    }

    void aPluginThatDoesNotLoadChangesNothing()
    {
        const Fixture f(customModel("Needy"));
        f.chooseFileWhenAsked(buildPath("tests/plugins/libundefined_symbols.so"));
        f.trigger("loadPlugin");
        VERIFY_CONTAINS(f.message(), "tflite::FirstMissingHelper");
        QVERIFY(f.session().engine().plugins.empty());
    }
};

TENSORSTEP_TEST(RegistrationsTest)
#include "registrations_test.moc"
