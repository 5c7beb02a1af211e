// From a broken sample to a mended one in the window: folders, preprocessing, experiments and repair.

#include "core/analysis/results/predictions.h"
#include "core/rewrite/changed_model.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QListView>
#include <QPushButton>
#include <QTableView>
#include <QTreeView>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

QString shipped(const QString& name)
{
    return sourcePath("resources/samples/" + name);
}

struct Mending : WindowFixture {
    explicit Mending(const QString& model)
    {
        openSample(model + ".tflite");
        drop(shipped("triangle.png"));
    }

    void choose(const QString& actionId, const QString& file = sourcePath("resources/pictures")) const
    {
        chooseFileWhenAsked(file);
        trigger(actionId);
    }

    /// The label that the model now gives its input.
    QString answer() const
    {
        trigger("restart");
        press(Qt::Key_F5);
        const Model& model = *session().model();
        const TensorId id{0, model.subgraphs[0].outputs[0]};
        const Tensor value = snapshot().execution.slot(id).value;
        const Tensor real = RealMapping::ofValue(model, id, value).dequantize(value);
        const std::span<const float> scores = real.values<float>();
        return QString::fromStdString(labelsFor(model, id).at(std::ranges::max_element(scores) - scores.begin()));
    }

    void normalize(ImageNormalization normalization) const
    {
        InputSources sources = session().inputSources(0);
        sources.begin()->second.image.normalization = normalization;
        session().setInputSources(0, sources);
        settle();
    }

    QString text(const QString& id) const { return find<QLabel>(id).text(); }
    QAbstractItemModel& list(const QString& id) const { return *find<QAbstractItemView>(id).model(); }
    void showPage(const QString& title) const
    {
        auto& pages = find<QComboBox>("comparePage");
        pages.setCurrentIndex(pages.findText(title, Qt::MatchStartsWith));
        settle();
    }
};

} // namespace

class RemediesTest : public QObject {
    Q_OBJECT

private slots:
    void findingsOverAFolderProveTheCause()
    {
        const Mending w("shapes_outlier_int8");
        QVERIFY(w.answer() != "triangle");
        w.choose("checkFolder");
        VERIFY_CONTAINS(w.text("findingsSummary"), "values over pictures");
        VERIFY_CONTAINS(rowText(w.list("findingsList"), 0), "An outlier channel sets the scale | #5");
        w.trigger("applyExperiment");
        QCOMPARE(w.answer(), "triangle");
        w.trigger("applyExperiment");
        QVERIFY(w.answer() != "triangle");
    }

    void anExperimentOnTheInputIsAnEdit()
    {
        const Mending w("shapes_float");
        w.normalize(ImageNormalization::ZeroTo255);
        w.press(Qt::Key_F7);
        QVERIFY(rowText(w.list("findingsList"), 0).startsWith("Input has the wrong range"));
        const auto brightest = [&] {
            return std::ranges::max(w.snapshot().execution.slot({0, 0}).value.values<float>());
        };
        w.trigger("applyExperiment");
        QVERIFY(brightest() <= 1);
        QCOMPARE(w.answer(), "triangle");
        w.trigger("applyExperiment");
        QVERIFY(w.snapshot().edits().empty() && brightest() > 200);
    }

    void theGpuExperimentRunsInHalfPrecision()
    {
        const Mending w("shapes_huge_float");
        w.panel("findings").restoreState({{"target", "gpu"}});
        w.press(Qt::Key_F7);
        w.trigger("applyExperiment");
        QVERIFY(w.session().engine().numerics == Numerics::Fp16);
        QCOMPARE(w.answer(), "triangle");
        w.trigger("applyExperiment");
        QVERIFY(w.session().engine().numerics == Numerics::Reference && w.session().engine().nodeNumerics.empty());
    }

    void anotherPreprocessingIsOneClickAway()
    {
        const Mending w("shapes_float");
        w.normalize(ImageNormalization::ZeroTo255);
        w.panel("inputs");
        QTest::mouseClick(&w.find<QPushButton>("inputOtherPreprocessing"), Qt::LeftButton);
        w.settle();
        QVERIFY(w.list("preprocessingTrials").rowCount() > 4);
        w.choose("tryPreprocessingOnFolder");
        VERIFY_CONTAINS(rowText(w.list("preprocessingTrials"), 0), "100.0%");
        w.trigger("usePreprocessing");
        QVERIFY(w.session().inputSources(0).begin()->second.image.normalization != ImageNormalization::ZeroTo255);
        QCOMPARE(w.answer(), "triangle");
    }

    void aFolderShowsFlipsClassesAndChannels()
    {
        const Mending w("shapes_outlier_float");
        w.choose("compareWith", shipped("shapes_outlier_int8.tflite"));
        w.choose("compareFolder");
        w.showPage("Accuracy by class");
        VERIFY_CONTAINS(w.text("compareAccuracy"), "A is right on 100.0%");
        w.showPage("Error by channel");
        QCOMPARE(w.list("compareChannels").rowCount(), 24);
        w.showPage("Flipped inputs");
        auto& gallery = w.find<QListView>("compareFlipped");
        QVERIFY(gallery.model()->rowCount() > 5);
        gallery.setCurrentIndex(gallery.model()->index(0, 0));
        const QString name = gallery.currentIndex().data().toString().section('\n', 0, 0);
        QTest::keyClick(&gallery, Qt::Key_Return);
        w.settle();
        QVERIFY(QString::fromStdString(w.session().inputSources(0).begin()->second.path.string()).endsWith(name));
    }

    void theSuspectsExperimentOpensB()
    {
        const Mending w("shapes_outlier_float");
        w.choose("compareWith", shipped("shapes_outlier_int8.tflite"));
        w.trigger("compareExperiment");
        QVERIFY(w.session().model()->path.filename() == "shapes_outlier_int8.tflite");
        QCOMPARE(w.answer(), "triangle");
        VERIFY_CONTAINS(w.text("compareVerdict"), "No suspect");
        w.trigger("compareExperiment");
        QVERIFY(w.answer() != "triangle");
    }

    void aRepairIsAppliedSavedAndTakenBack()
    {
        const Mending w("shapes_outlier_int8");
        w.choose("repairReference", shipped("shapes_outlier_float.tflite"));
        w.choose("repairOnFolder");
        VERIFY_CONTAINS(w.text("repairSummary"), "against the float model");
        VERIFY_CONTAINS(rowText(w.list("repairSteps"), 0), "Rebalanced channel 3");
        w.trigger("applyRepair");
        QCOMPARE(w.answer(), "triangle");
        w.choose("saveModelAs", w.path("mended.tflite"));
        const QJsonObject report =
            runProgram({"run", w.path("mended.tflite"), "--input-folder", sourcePath("resources/pictures"), "--json"})
                .json();
        QCOMPARE(report["accuracy"].toDouble(), 1.0);
        w.trigger("applyRepair");
        QVERIFY(changeLogOf(w.session().model()).changes.empty());
        QCOMPARE(w.action("applyRepair").text(), "Apply Repair");

        w.openSample("shapes_int8.tflite");
        w.choose("repairOnFolder");
        VERIFY_CONTAINS(w.text("repairSummary"), "left alone");
        QVERIFY(!w.action("applyRepair").isVisible());
    }
};

TENSORSTEP_TEST(RemediesTest)
#include "remedies_test.moc"
