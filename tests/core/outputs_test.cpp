#include "core/analysis/results/predictions.h"
#include "core/analysis/results/scene.h"
#include "core/model/open_model.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QTest>

#include <cmath>

using namespace tensorstep;
using test::ModelBuilder;

namespace {

ModelPtr modelGiving(const std::vector<Tensor>& outputs, const std::string& metadata = {})
{
    ModelBuilder builder;
    for (const Tensor& output : outputs) {
        builder.output({"out", output.type(), output.shape()});
    }
    if (!metadata.empty()) {
        const std::string json = "{subgraph_metadata: [{output_tensor_metadata: [" + metadata + "]}]}";
        builder.metadata("TFLITE_METADATA", test::flatBufferFromJson("metadata", json));
    }
    return builder.build();
}

std::vector<double> edgesOf(const Detection& box)
{
    return {box.left, box.top, box.right, box.bottom};
}

/// A 4×4 output whose last pixel differs from the others.
std::vector<int32_t> firstAndLastClass(const Shape& shape, float others, int64_t element, float value)
{
    std::vector<float> numbers(shape.count(), others);
    numbers[element] = value;
    const Tensor output = Tensor::of(shape, numbers);
    const std::optional<Mask> mask = findMask(*modelGiving({output}), {0, 0}, output, {8, 8});
    return mask ? std::vector{mask->classes.front(), mask->classes.back()} : std::vector<int32_t>();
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

    void detectionsAreFoundInAnyOrder()
    {
        const Tensor boxes = Tensor::of<float>({1, 3, 4}, {0, 0, 1, 1, 0.25, 0, 0.75, 0.5, 9, 9, 9, 9});
        const Tensor classes = Tensor::of<float>({1, 3}, {0, 1, 0});
        const Tensor scores = Tensor::of<float>({1, 3}, {0.25, 0.75, 1});
        const Tensor count = Tensor::of<float>({1}, {2});
        for (const std::vector<Tensor>& outputs :
             {std::vector{boxes, classes, scores, count}, {scores, boxes, count, classes}}) {
            const std::optional<Detections> found = findDetections(*modelGiving(outputs), 0, outputs, {100, 100});
            QVERIFY(found);
            QCOMPARE(found->boxes.size(), 2U);
            QCOMPARE(found->boxes[0].classIndex, 1);
            QCOMPARE(found->boxes[0].score, 0.75);
            QCOMPARE(edgesOf(found->boxes[0]), (std::vector{0.0, 0.25, 0.5, 0.75}));
        }
        QVERIFY(!findDetections(*modelGiving({boxes}), 0, {boxes}, {100, 100}));
        QVERIFY(!findDetections(*modelGiving({boxes, scores}), 0, {boxes, Tensor()}, {100, 100}));
    }

    void metadataDescribesTheBoxes()
    {
        const std::vector outputs{Tensor::of<float>({1, 1, 4}, {100, 50, 100, 50}), Tensor::of<float>({1, 1}, {0.5})};
        const ModelPtr model = modelGiving(outputs, "{content: {content_properties_type: BoundingBoxProperties, "
                                                    "content_properties: {type: CENTER, coordinate_type: PIXEL}}}, {}");
        QCOMPARE(edgesOf(findDetections(*model, 0, outputs, {200, 100})->boxes.at(0)),
                 (std::vector{0.25, 0.25, 0.75, 0.75}));
    }

    void masksComeInSeveralForms()
    {
        using Classes = std::vector<int32_t>;
        QCOMPARE(firstAndLastClass({1, 4, 4, 3}, 0, 47, 1), (Classes{0, 2}));
        QCOMPARE(firstAndLastClass({1, 3, 4, 4}, 0, 31, 1), (Classes{0, 1}));
        QCOMPARE(firstAndLastClass({1, 4, 4, 1}, 0.4F, 15, 0.6F), (Classes{0, 1}));
        QCOMPARE(firstAndLastClass({1, 4, 4, 1}, -3, 15, 0.2F), (Classes{0, 1}));
        QCOMPARE(firstAndLastClass({1, 4, 4}, 2, 15, 7), (Classes{2, 7}));
        QCOMPARE(firstAndLastClass({1, 4, 4, 1}, 2.5, 15, 7), Classes());
        QCOMPARE(firstAndLastClass({1, 40, 4}, 0, 15, 1), Classes());
    }
};

TENSORSTEP_TEST(OutputsTest)
#include "outputs_test.moc"
