#include "core/analysis/results/result.h"
#include "core/model/open_model.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <QTest>

#include <cmath>

using namespace tensorstep;
using test::ModelBuilder;

namespace {

ModelBuilder builderGiving(const std::vector<Tensor>& outputs, const std::string& metadata)
{
    ModelBuilder builder;
    for (const Tensor& output : outputs) {
        builder.output({"out", output.type(), output.shape()});
    }
    if (!metadata.empty()) {
        const std::string json = "{subgraph_metadata: [{output_tensor_metadata: [" + metadata + "]}]}";
        builder.metadata("TFLITE_METADATA", test::flatBufferFromJson("metadata", json));
    }
    return builder;
}

ModelPtr modelGiving(const std::vector<Tensor>& outputs, const std::string& metadata = {})
{
    return builderGiving(outputs, metadata).build();
}

Result decoded(const std::vector<Tensor>& outputs, const Scene& scene, const ResultOptions& options = {},
               const std::string& metadata = {})
{
    return *decodeResults(*modelGiving(outputs, metadata), 0, outputs, scene, options).main();
}

/// "class score: left top right bottom; …"
std::string boxesOf(const Result& result)
{
    std::string text;
    for (const Detection& found : result.detections) {
        text += fmt::format("{}{} {:.2f}: {:.3g} {:.3g} {:.3g} {:.3g}", text.empty() ? "" : "; ", found.index,
                            found.score, found.box.left, found.box.top, found.box.right, found.box.bottom);
    }
    return text;
}

std::string pointOf(const Result& result, size_t index, size_t figure = 0)
{
    const Keypoint& point = result.detections.at(figure).points.at(index);
    return fmt::format("{:.3g} {:.3g} {:.2f}", point.x, point.y, point.score.value_or(-1));
}

Tensor madeOf(const Shape& shape, const std::function<double(int64_t)>& element)
{
    std::vector<float> numbers(shape.count());
    for (int64_t i = 0; i < shape.count(); ++i) {
        numbers[i] = static_cast<float>(element(i));
    }
    return Tensor::of(shape, numbers);
}

/// [1, count, width], or the other way round. The rows that are not given are `others`.
Tensor rowsOf(int64_t count, const std::vector<double>& others, const std::map<int64_t, std::vector<double>>& rows,
              bool transposed = false)
{
    const int64_t width = std::ssize(others);
    return madeOf(transposed ? Shape{1, width, count} : Shape{1, count, width}, [&](int64_t i) {
        const int64_t row = transposed ? i % count : i / width;
        return (rows.contains(row) ? rows.at(row) : others).at(transposed ? i / count : i % width);
    });
}

/// The classes of the first and last pixel of an 8×8 picture's mask, whose last eight values differ from the others.
std::vector<int32_t> firstAndLastClass(const Shape& shape, double others, double last,
                                       const std::string& showAs = "auto")
{
    const int64_t step = shape.rank() == 4 && shape[1] == 8 ? shape[3] : 1;
    const Tensor output =
        madeOf(shape, [&](int64_t i) { return i >= shape.count() - 8 * step && i % step == step - 1 ? last : others; });
    const Mask mask = decoded({output}, {{8, 8}}, {showAs}).mask;
    return mask.classes.empty() ? mask.classes : std::vector{mask.classes.front(), mask.classes.back()};
}

double noiseAt(int64_t i)
{
    return std::sin(static_cast<double>(i * i % 1009));
}

} // namespace

class OutputsTest : public QObject {
    Q_OBJECT

private slots:
    void topValuesAreRealAndLabelled()
    {
        const ModelPtr model = openModel(test::sourcePath("resources/samples/shapes_int8.tflite").toStdString());
        const TensorId id{0, model->subgraphs[0].outputs[0]};
        const Tensor scores = Tensor::of<int8_t>({1, 5}, {-128, -64, 0, -64, -128});
        const std::vector<TopValue> top = topValues(*model, id, scores, labelsFor(*model, id), 3);
        QCOMPARE(top.size(), 3U);
        QCOMPARE(top[0].label, "triangle");
        QCOMPARE(top[0].value, 0.5);
        QCOMPARE(top[1].index, 1);
        QCOMPARE(top[2].label, "cross");
    }

    void nanComesLast()
    {
        const Tensor scores = Tensor::of<float>({3}, {NAN, -1, 2});
        const std::vector<TopValue> top = topValues(*modelGiving({scores}), {0, 0}, scores, {}, 5);
        QCOMPARE((std::vector{top[0].index, top[1].index, top[2].index}), (std::vector<int64_t>{2, 1, 0}));
    }

    void aFinishedListIsFoundInAnyOrder()
    {
        const Tensor boxes = Tensor::of<float>({1, 3, 4}, {0, 0, 1, 1, 0.25, 0, 0.75, 0.5, 9, 9, 9, 9});
        const Tensor classes = Tensor::of<float>({1, 3}, {0, 1, 0});
        const Tensor scores = Tensor::of<float>({1, 3}, {0.5, 0.75, 1});
        const Tensor count = Tensor::of<float>({1}, {2});
        for (const std::vector<Tensor>& outputs :
             {std::vector{boxes, classes, scores, count}, {scores, boxes, count, classes}}) {
            const Result result = decoded(outputs, {{100, 100}});
            QCOMPARE(boxesOf(result), "1 0.75: 0 0.25 0.5 0.75; 0 0.50: 0 0 1 1");
            QCOMPARE(result.tensors.size(), 4U);
        }
        QCOMPARE(decoded({boxes}, {{100, 100}}).layout, "values");
        const ModelPtr model = modelGiving({boxes, scores, classes});
        QCOMPARE(decodeResults(*model, 0, {boxes, scores, Tensor()}, Scene{{100, 100}}, {}).main()->layout, "values");
    }

    void metadataDescribesTheBoxes()
    {
        const std::vector outputs{Tensor::of<float>({1, 1, 4}, {100, 50, 100, 50}), Tensor::of<float>({1, 1}, {0.5})};
        QCOMPARE(boxesOf(decoded(outputs, {{200, 100}}, {},
                                 "{content: {content_properties_type: BoundingBoxProperties, "
                                 "content_properties: {type: CENTER, coordinate_type: PIXEL}}}, {}")),
                 "0 0.50: 0.25 0.25 0.75 0.75");
    }

    void brokenAndWeakBoxesAreAccountedFor()
    {
        const Result result = decoded(
            {Tensor::of<float>({1, 2, 4}, {0, 0, 1, NAN, 0, 0, 1, 1}), Tensor::of<float>({1, 2}, {0.9F, 0.125})},
            {{8, 8}});
        QVERIFY(result.detections.empty());
        VERIFY_CONTAINS(result.notes.at(0), "1 of 2 candidates hold NaN");
        VERIFY_CONTAINS(result.notes.at(1), "the highest is 0.125");
    }

    void anchorsFollowFromTheirNumber()
    {
        // 16×16×2 anchors at stride 8 come first, so anchor 569 is in row 1, column 1 at stride 16.
        const Tensor offsets =
            rowsOf(896, {0, 0, 9, 9, 0, 0}, {{569, {8, 24, 32, 64, -8, 8}}, {570, {7, 24, 32, 64, 0, 0}}});
        const Tensor logits = rowsOf(896, {-50}, {{569, {2}}, {570, {1}}});
        const Result face = decoded({logits, offsets}, {{128, 128}});
        // The second has 0.731 / (0.881 + 0.731) of the weight.
        QCOMPARE(boxesOf(face), "0 0.88: 0.121 0.125 0.371 0.625");
        QCOMPARE(pointOf(face, 0), "0.153 0.222 -1.00");
        QCOMPARE(boxesOf(decoded({logits, offsets}, {{128, 128}}, {.mostOverlap = 1})),
                 "0 0.88: 0.125 0.125 0.375 0.625; 0 0.73: 0.117 0.125 0.367 0.625");

        QCOMPARE(decoded({logits, offsets}, {{64, 64}}).layout, "values");
        QCOMPARE(decoded({logits, offsets}, {{64, 64}}, {.anchors = parseAnchorGrids("4x2, 8x6")}).layout,
                 "boxes:anchors");
        VERIFY_CONTAINS(test::errorOf([] { parseAnchorGrids("8x0"); }), "such as 8x2,16x6");
    }

    void yoloHeadsAreReadEitherWayRoundAndInAnyUnit()
    {
        // A 64×64 input has 84 cells, and 100 candidates fit no grids.
        for (const auto& [count, unit, transposed] :
             {std::tuple(84, 64.0, true), {84, 1.0, true}, {84, 64.0, false}, {100, 1.0, true}}) {
            const double u = unit / 8;
            const Tensor head = rowsOf(count, {u, u, u, u, 0.01, 0.01, 0.01},
                                       {{3, {2 * u, 4 * u, 2 * u, 4 * u, 0.9, 0, 0}},
                                        {4, {2.1 * u, 4 * u, 2 * u, 4 * u, 0.8, 0, 0}},
                                        {5, {2 * u, 4 * u, 2 * u, 4 * u, 0, 0, 0.7}}},
                                       transposed);
            const Result result = decoded({head}, {{64, 64}});
            QCOMPARE(result.layout, "boxes:yolov8");
            QCOMPARE(boxesOf(result), "0 0.90: 0.125 0.25 0.375 0.75; 2 0.70: 0.125 0.25 0.375 0.75");
        }
    }

    void objectnessWeighsTheClasses()
    {
        for (const int64_t count : {252, 84, 100}) {
            const Tensor head = rowsOf(count, {8, 8, 8, 8, 0.01, 0.9, 0.1}, {{7, {32, 32, 32, 16, 0.8, 0.1, 0.75}}});
            QCOMPARE(boxesOf(decoded({head}, {{64, 64}})), "1 0.60: 0.25 0.375 0.75 0.625");
            QCOMPARE(decoded({head}, {{64, 64}}, {"boxes:yolov8"}).detections.at(0).score, 0.9F);
        }
    }

    void otherYoloLayouts()
    {
        const Scene scene{{64, 64}};
        // Row 69 is in row 1, column 1 at stride 16.
        const Tensor grid = rowsOf(84, {-0.5, 0.5, 0, 0, 0, 0.5}, {{69, {1, 0.5, std::log(2), 0, 1, 0.9}}});
        QCOMPARE(boxesOf(decoded({grid}, scene)), "0 0.90: 0.25 0.25 0.75 0.5");
        const Tensor finished = rowsOf(300, {0, 0, 0, 0, 0, 0}, {{0, {16, 8, 32, 48, 0.9, 17}}});
        QCOMPARE(boxesOf(decoded({finished}, scene)), "17 0.90: 0.25 0.125 0.5 0.75");
        const Tensor scores = rowsOf(60, {0, 0}, {{2, {0.1, 0.9}}});
        QCOMPARE(boxesOf(decoded({scores, rowsOf(60, {32, 32, 16, 32}, {})}, scene)), "1 0.90: 0.375 0.25 0.625 0.75");
        QCOMPARE(boxesOf(decoded({scores, rowsOf(60, {8, 16, 32, 64}, {})}, scene)), "1 0.90: 0.125 0.25 0.5 1");

        std::vector<double> nobody(56, 0.5);
        std::vector<double> person = nobody;
        nobody[4] = 0;
        person[8] = 0.25;
        const Result pose = decoded({rowsOf(84, nobody, {{1, person}}, true)}, scene);
        QCOMPARE(boxesOf(pose), "0 0.50: 0.25 0.25 0.75 0.75");
        QCOMPARE(pointOf(pose, 1), "0.25 0.5 0.50");

        nobody.resize(4 + 1 + 32, -3);
        person.resize(nobody.size());
        const Result segmented =
            decoded({madeOf({1, 16, 16, 32}, noiseAt), rowsOf(84, nobody, {{1, person}}, true)}, scene);
        QCOMPARE(boxesOf(segmented), "0 0.50: 0.25 0.25 0.75 0.75");
    }

    void keypointsComeInSeveralLayouts()
    {
        const Scene scene{{64, 32}};
        const Tensor moveNet = rowsOf(17, {0.5, 0.5, 0.1}, {{2, {0.25, 0.75, 0.9}}}).reshaped({1, 1, 17, 3});
        QCOMPARE(pointOf(decoded({moveNet}, scene), 2), "0.75 0.25 0.90");
        QCOMPARE(pointOf(decoded({moveNet}, scene, {"keypoints:xys"}), 2), "0.25 0.75 0.90");

        std::vector<double> person(56, 0.5);
        person[3] = 0.125;
        const Result people = decoded({rowsOf(6, std::vector<double>(56), {{4, person}})}, scene);
        QCOMPARE(people.detections.size(), 1U);
        QCOMPARE(pointOf(people, 1), "0.5 0.125 0.50");

        const Tensor hand = rowsOf(21, {16, 16, -7}, {}).reshaped({1, 63});
        QCOMPARE(decoded({hand}, scene).layout, "values");
        QCOMPARE(pointOf(decoded({hand}, scene, {"keypoints"}), 20), "0.25 0.5 -1.00");

        const Tensor heat = madeOf({1, 3, 3, 17}, [](int64_t i) { return i == 5 * 17 ? 0 : -9; });
        const Tensor moves = madeOf({1, 3, 3, 34}, [](int64_t i) { return i % 34 < 17 ? 0.5 : -7.25; });
        QCOMPARE(pointOf(decoded({heat, moves}, {{33, 33}}), 0), "0.75 0.5 0.50");
        QCOMPARE(pointOf(decoded({heat}, {{33, 33}}, {"keypoints:heatmaps"}), 0), "0.833 0.5 0.00");
    }

    void masksComeInSeveralForms()
    {
        using Classes = std::vector<int32_t>;
        QCOMPARE(firstAndLastClass({1, 8, 8, 5}, -1, 1), (Classes{0, 4}));
        QCOMPARE(firstAndLastClass({1, 2, 8, 8}, 0, 1), (Classes{0, 1}));
        QCOMPARE(firstAndLastClass({1, 8, 8, 1}, 0.1, 0.9), (Classes{0, 1}));
        QCOMPARE(firstAndLastClass({1, 8, 8, 1}, -3, 0.2), (Classes{0, 1}));
        QCOMPARE(firstAndLastClass({1, 8, 8}, 2, 7), (Classes{2, 7}));
        QCOMPARE(firstAndLastClass({1, 8, 8, 1}, 0.4, 0.6), Classes());
        QCOMPARE(firstAndLastClass({1, 8, 8, 1}, 0.4, 0.6, "mask"), (Classes{0, 1}));
    }

    void picturesSpanTheirUsualRange()
    {
        const Tensor colours = madeOf({1, 16, 16, 3}, [](int64_t i) { return i < 384 ? -0.5 : 1; });
        const Result result = decoded({colours}, {{8, 8}});
        QCOMPARE(result.picture.width, 16);
        QCOMPARE((std::pair(result.picture.rgba[0], result.picture.rgba[1022])),
                 (std::pair<uint16_t, uint16_t>(0x4000, 0xffff)));
        const Tensor depth = madeOf({1, 8, 8}, [](int64_t i) { return 300.5 + static_cast<double>(i); });
        QCOMPARE(decoded({depth}, {{8, 8}}).notes.at(0), "300.5 is black and 363.5 white");
    }

    void whatIsDoubtfulStaysValues()
    {
        const Scene scene{{64, 64}};
        const auto rectified = [](int64_t i) { return i % 8 == 3 ? 6 : 0; };
        const auto letters = [](int64_t i) { return i % 30 == (i / 30 % 8 == 0 ? 9 : 0) ? 1 : 0; };
        for (const std::vector<Tensor>& outputs : {std::vector{madeOf({1, 64, 64, 8}, noiseAt)},
                                                   {madeOf({1, 64, 64, 8}, rectified)},
                                                   {madeOf({1, 84, 16}, noiseAt)},
                                                   {madeOf({1, 128}, noiseAt)},
                                                   {madeOf({1, 40, 30}, letters)},
                                                   {madeOf({1, 252, 4}, noiseAt), rowsOf(252, {0.1, 0.9}, {})}}) {
            QCOMPARE(decoded(outputs, scene).layout, "values");
        }
        const Tensor cache = Tensor::zeros(DataType::Float32, {1, 64, 64, 4});
        QCOMPARE(decoded({cache}, {.input = {64, 64}, .isSurelyPicture = false}).layout, "values");
        VERIFY_CONTAINS(decodeResults(*modelGiving({cache}), 0, {cache}, scene, {"boxes:rows"}).refusal,
                        "takes [1, N, 6]; there is [1, 64, 64, 4]");
    }

    void anyShapeSurvivesAnyLayout()
    {
        for (const Shape& shape : {Shape{},
                                   {0},
                                   {1},
                                   {3},
                                   {6},
                                   {56},
                                   {1, 1},
                                   {1, 6},
                                   {1, 1, 4},
                                   {1, 4, 1},
                                   {1, 5, 5},
                                   {2, 2, 2, 2},
                                   {1, 1, 1, 1, 3}}) {
            const std::vector outputs{madeOf(shape, [](int64_t i) { return i % 2 == 0 ? NAN : INFINITY; }),
                                      madeOf(shape, noiseAt)};
            const ModelPtr model = modelGiving(outputs);
            for (const ResultLayout& layout : resultLayouts()) {
                for (const std::optional<Scene>& scene : {std::optional<Scene>(), {{{8, 8}}}}) {
                    const Results results = decodeResults(*model, 0, outputs, scene, {std::string(layout.name)});
                    QVERIFY(results.of(0) != nullptr && results.of(1) != nullptr);
                }
            }
        }
    }

    void theMetadataCalibratesScores()
    {
        const QTemporaryDir folder;
        const auto resultWith = [&](const std::vector<Tensor>& outputs, const std::string& others,
                                    const std::string& file) {
            const ModelBuilder builder =
                builderGiving(outputs, others + R"({associated_files: [{name: "c.csv", type: 4}],
                process_units: [{options_type: ScoreCalibrationOptions, options: {score_transformation: LOG, default_score: 0.125}}]})");
            const QString path =
                test::saveBytes(folder.filePath("m.tflite"), test::withZip(builder.bytes(), {{"c.csv", file}}));
            return decodeResults(*openModel(path.toStdString()), 0, outputs, Scene{{8, 8}}, {}).all.at(0);
        };
        const std::string sigmoids = "1,1,0,0.6\r\n\r\n3, 1, 0\r\n";
        const Tensor scores = Tensor::of<float>({1, 3}, {0.5, 0.25, 0.25});
        const std::vector<TopValue> top = resultWith({scores}, "", sigmoids).top;
        QCOMPARE(top[0].index, 2);
        QCOMPARE((std::vector{top[0].value, top[1].value, top[2].value}), (std::vector<double>{0.6F, 0.125, 0.125}));
        QCOMPARE(boxesOf(resultWith({rowsOf(3, {0, 0, 1, 1}, {}), Tensor::of<float>({1, 3}, {0, 2, 1}), scores},
                                    "{}, {}, ", sigmoids)),
                 "2 0.60: 0 0 1 1");

        const Result uncalibrated = resultWith({scores}, "", "1,1,0\n1,x,0\n");
        QCOMPARE(uncalibrated.top[0].value, 0.5);
        VERIFY_CONTAINS(uncalibrated.notes.at(0), "not applied: line 2 of 'c.csv'");
    }
};

TENSORSTEP_TEST(OutputsTest)
#include "outputs_test.moc"
