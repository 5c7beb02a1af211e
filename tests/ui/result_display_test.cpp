#include "tests/support/suite.h"
#include "tests/support/vision_models.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/panel.h"
#include "ui/framework/result_display/result_picture.h"
#include "ui/framework/result_display/result_view.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QSlider>
#include <QTest>
#include <QTreeWidget>

using namespace tensorstep;
using test::WindowFixture;

class ResultDisplayTest : public QObject {
    Q_OBJECT

    static ui::ResultView& view(const WindowFixture& w, const QString& id = "output")
    {
        return dynamic_cast<ui::ResultView&>(w.find<QWidget>(id + "Result"));
    }

    static QStringList listed(const WindowFixture& w, const QString& id = "output")
    {
        const QAbstractItemModel& model = *w.find<QTreeWidget>(id + "Rows").model();
        QStringList all;
        for (int row = 0; row < model.rowCount(); ++row) {
            all << test::rowText(model, row);
        }
        return all;
    }

    static ui::Panel& runOnPhoto(const WindowFixture& w, const test::ModelBuilder& model)
    {
        w.open(model);
        w.drop(test::saveWidePhoto(w.path("photo.png")));
        w.press(Qt::Key_F5);
        return w.panel("outputs");
    }

    /// Of the 800×400 picture that is saved.
    static QRgb drawnAt(const WindowFixture& w, int x, int y) { return view(w).picture().toImage().pixel(x, y); }

private slots:
    void boxesLieOnThePhotographInTheirClassColour()
    {
        const WindowFixture w;
        runOnPhoto(w, test::detectorModel());
        QCOMPARE(listed(w), QStringList{"1 | class 1 | 0.750"});
        QCOMPARE(view(w).shown().image.size(), QSize(400, 200));
        w.chooseFileWhenAsked(w.path("result.png"));
        w.trigger("saveResultPicture");
        const QImage saved(w.path("result.png"));
        QCOMPARE(saved.pixel(400, 200), ui::classColour(1).rgb());
        QCOMPARE(saved.pixel(20, 110), qRgb(255, 255, 255));

        ui::ResultPicture& picture = view(w).picture();
        const double fitted = picture.pictureFrame().width();
        QTest::keyClick(&picture, Qt::Key_Plus);
        QCOMPARE(picture.pictureFrame().width(), 1.5 * fitted);
        QTest::mouseDClick(picture.viewport(), Qt::LeftButton);
        QCOMPARE(picture.pictureFrame().width(), fitted);
    }

    void aChangedPhotographIsNotPassedOffAsTheInput()
    {
        const WindowFixture w;
        w.open(test::detectorModel());
        w.drop(test::saveWidePhoto(w.path("photo.png")));
        w.press(Qt::Key_F5);
        test::saveWidePhoto(w.path("photo.png"), Qt::red);
        const std::optional<Scene> scene = sceneOf(w.session().loaded(), 0, *w.snapshot().inputs, WithPicture::Yes);
        QCOMPARE(scene.value().picture.width, 8);
        VERIFY_CONTAINS(scene.value().note, "photo.png has changed");
    }

    void labelsAndParametersAreKept()
    {
        const WindowFixture w;
        ui::Panel& panel = runOnPhoto(w, test::detectorModel());
        w.chooseFileWhenAsked(test::saveBytes(w.path("labels.txt"), asBytes("???\nperson\nbicycle\n")));
        w.trigger("loadLabels");
        w.find<QDoubleSpinBox>("outputLeastScore").setValue(0.1);
        w.settle();
        const QStringList named{"1 | bicycle | 0.750", "0 | person | 0.250"};
        QCOMPARE(listed(w), named);

        const QJsonObject state = panel.saveState();
        QCOMPARE(state["labels"].toString(), "labels.txt");
        panel.restoreState({});
        w.settle();
        QCOMPARE(listed(w), QStringList{"1 | class 1 | 0.750"});
        panel.restoreState(state);
        w.settle();
        QCOMPARE(listed(w), named);

        w.chooseFileWhenAsked(w.path("photo.png"));
        w.trigger("loadLabels");
        VERIFY_CONTAINS(w.message(), "photo.png: this is not a text file");
        QCOMPARE(listed(w), named);
        w.trigger("dropLabels");
        QCOMPARE(listed(w).at(1), "0 | class 0 | 0.250");
    }

    void aMaskHasAnOpacityAndCanBeShownAsValues()
    {
        std::vector<float> classes(64, 0);
        std::fill_n(classes.begin() + 48, 16, 3);
        const WindowFixture w;
        runOnPhoto(w, test::visionModel({Tensor::of({1, 8, 8}, classes)}));
        QCOMPARE(listed(w), (QStringList{"0 | class 0 | 75.0%", "3 | class 3 | 25.0%"}));
        QVERIFY(drawnAt(w, 400, 350) != ui::classColour(3).rgb());
        w.find<QSlider>("outputOpacity").setValue(100);
        QCOMPARE(drawnAt(w, 400, 350), ui::classColour(3).rgb());
        QCOMPARE(drawnAt(w, 400, 50), qRgb(255, 255, 255));

        auto& showAs = w.find<QComboBox>("outputShowAs");
        QCOMPARE(showAs.currentText(), "Mask (automatic)");
        QTest::keyClick(&showAs, Qt::Key_End);
        w.settle();
        QCOMPARE(listed(w).at(0), "48 | [0, 6, 0] | 3");
        QTest::keyClick(&showAs, Qt::Key_B);
        w.settle();
        VERIFY_CONTAINS(view(w).shown().note, "No output can be shown as boxes");
    }

    void classesOfOneResultDifferInColour()
    {
        const Result boxes{.kind = ResultKind::Boxes, .detections = {{.index = 12}, {.index = 2}, {.index = 7}}};
        const std::map<int64_t, QColor> colours = ui::prepareResult(0, boxes, {}, {}).colours;
        QCOMPARE(ui::classColour(12), ui::classColour(2));
        QCOMPARE(colours.at(2), ui::classColour(2));
        QCOMPARE(colours.at(7), ui::classColour(7));
        QCOMPARE(colours.at(12), ui::classColour(3));
    }

    void sureKeypointsAreJoined()
    {
        std::vector<float> points(51, 0.0625);
        std::ranges::copy(std::array{0.5F, 0.25F, 0.75F, 0.5F, 0.75F, 0.75F}, points.begin() + 15);
        const WindowFixture w;
        runOnPhoto(w, test::visionModel({Tensor::of({1, 1, 17, 3}, points)}));
        QCOMPARE(listed(w).at(5), "5 | left shoulder | 0.750");
        QCOMPARE(drawnAt(w, 400, 200), ui::classColour(0).rgb());
        QCOMPARE(drawnAt(w, 125, 112), qRgb(255, 255, 255));
    }

    void bothSidesOfAComparisonZoomTogether()
    {
        const WindowFixture w;
        runOnPhoto(w, test::detectorModel());
        w.chooseFileWhenAsked(test::detectorModel(0.5).save(w.path("b.tflite")));
        w.trigger("compareWith");
        w.find<QComboBox>("comparePage").setCurrentText("Results");
        w.settle();
        QCOMPARE(listed(w, "compareA"), QStringList{"1 | class 1 | 0.750"});
        QCOMPARE(listed(w, "compareB"), QStringList{"1 | class 1 | 0.500"});
        const double fitted = view(w, "compareB").picture().pictureFrame().width();
        QTest::keyClick(&view(w, "compareA").picture(), Qt::Key_Plus);
        QCOMPARE(view(w, "compareB").picture().pictureFrame().width(), 1.5 * fitted);

        w.find<QDoubleSpinBox>("compareLeastScore").setValue(0.6);
        w.settle();
        VERIFY_CONTAINS(view(w, "compareB").shown().note, "the highest is 0.5");
    }
};

TENSORSTEP_TEST(ResultDisplayTest)
#include "result_display_test.moc"
