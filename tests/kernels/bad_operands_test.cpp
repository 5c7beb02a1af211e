// What the recurrent, lookup, text, detection and signal kernels say about operands that they cannot use.

#include "core/kernels/registry/registry.h"
#include "core/runtime/interpreter.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace tensorstep;

namespace {

Tensor floats(Shape shape)
{
    return Tensor::zeros(DataType::Float32, std::move(shape));
}

Tensor integers(const std::vector<int32_t>& values)
{
    return Tensor::of({std::ssize(values)}, values);
}

/// Runs one node on constants; an empty Tensor is an omitted operand.
QString errorOf(const OperatorCode& code, const std::vector<Tensor>& operands, const std::vector<DataType>& results,
                Options options = {}, const std::string& customOptions = "{}")
{
    const std::vector<uint8_t> bytes = test::flexBufferFromJson(customOptions);
    Interpreter interpreter;
    Operator op{.options = std::move(options), .customOptions = bytes};
    for (const Tensor& operand : operands) {
        op.inputs.push_back(operand ? interpreter.addConstant(operand) : -1);
    }
    for (const DataType type : results) {
        op.outputs.push_back(interpreter.addTensor({.type = type}));
    }
    interpreter.setInterface({}, op.outputs);
    interpreter.addNode(std::move(op), kernels::builtinRegistry().registration(code));
    return test::errorOf([&] { interpreter.invoke({}); });
}

constexpr DataType kFloat = DataType::Float32;

/// An LSTM of 3 cells on one batch of 2 values, with no input gate.
std::vector<Tensor> lstmOperands()
{
    std::vector<Tensor> operands(20);
    operands[0] = floats({1, 2});
    for (int gate = 1; gate < 4; ++gate) {
        operands[1 + gate] = floats({3, 2});
        operands[5 + gate] = floats({3, 3});
        operands[12 + gate] = floats({3});
    }
    operands[18] = operands[19] = floats({1, 3});
    return operands;
}

} // namespace

class BadOperandsTest : public QObject {
    Q_OBJECT

private slots:
    void lstm_data()
    {
        QTest::addColumn<int>("position");
        QTest::addColumn<Tensor>("operand");
        QTest::addColumn<QString>("message");
        QTest::newRow("wider input") << 0 << floats({1, 5}) << "has shape [3, 2], expected [3, 5]";
        QTest::newRow("more batches") << 0 << floats({4, 2}) << "a state of 3 elements for each of 4 batches";
        QTest::newRow("short bias") << 14 << floats({2}) << "has shape [2], expected [3]";
        QTest::newRow("half an input gate") << 1 << floats({3, 2}) << "input 12";
        QTest::newRow("bias without projection") << 17 << floats({3}) << "without projection weights";
        QTest::newRow("constant state") << 18 << floats({3}) << "must be marked as a variable";
    }

    void lstm()
    {
        QFETCH(const int, position);
        QFETCH(const Tensor, operand);
        QFETCH(const QString, message);
        std::vector<Tensor> operands = lstmOperands();
        operands[position] = operand;
        VERIFY_CONTAINS(errorOf({Op::Lstm}, operands, {kFloat}), message);
    }

    void svdfRankMustDivideTheFilters()
    {
        const std::vector<Tensor> operands{floats({1, 2}), floats({4, 2}), floats({4, 3}), {}, floats({1, 12})};
        for (const int64_t rank : {0, 3}) {
            VERIFY_CONTAINS(errorOf({Op::Svdf}, operands, {kFloat}, {{"rank", rank}}), "a divisor of its 4 filters");
        }
    }

    void lookupsNameTheBadIndex()
    {
        const QString dense = errorOf({Op::EmbeddingLookup}, {integers({0, 3}), floats({3, 2})}, {kFloat});
        VERIFY_CONTAINS(dense, "element 1 of input 0");
        VERIFY_CONTAINS(dense, "is 3, expected an index in [0, 3)");
        const QString sparse =
            errorOf({Op::EmbeddingLookupSparse},
                    {integers({0}), integers({-1, 0}).reshaped({1, 2}), integers({2, 2}), floats({1}), floats({3, 2})},
                    {kFloat});
        VERIFY_CONTAINS(sparse, "element 0 of input 1");
        VERIFY_CONTAINS(sparse, "is -1, expected an index in [0, 2)");
    }

    void skipGramsAreBounded()
    {
        std::string sentence;
        for (int word = 0; word < 100; ++word) {
            sentence += std::string(100, 'w') + ' ';
        }
        VERIFY_CONTAINS(errorOf({Op::SkipGram}, {Tensor::ofStrings({1}, std::vector{sentence})}, {DataType::String},
                                {{"ngram_size", int64_t{50}}, {"max_skip_size", int64_t{50}}}),
                        "MiB of skip-grams");
    }

    void detectionChecksItsOptionsAgainstTheScores()
    {
        const auto withClasses = [](int classes) {
            return errorOf({Op::Custom, "TFLite_Detection_PostProcess"},
                           {floats({1, 2, 4}), floats({1, 2, 3}), floats({2, 4})}, std::vector(4, kFloat), {},
                           "{max_detections: 1, max_classes_per_detection: 1, nms_iou_threshold: 0.5, num_classes: " +
                               std::to_string(classes) + "}");
        };
        QCOMPARE(withClasses(2), "");
        VERIFY_CONTAINS(withClasses(5), "has shape [1, 2, 3], expected [1, 2, 5]");
        VERIFY_CONTAINS(withClasses(0), "its num_classes is 0");
    }

    void transformsCheckTheirLengths()
    {
        VERIFY_CONTAINS(errorOf({Op::Rfft2d}, {floats({2, 2}), integers({2, 6})}, {DataType::Complex64}),
                        "is 6, expected a power of two");
        VERIFY_CONTAINS(errorOf({Op::Custom, "AudioSpectrogram"}, {floats({8, 1})}, {kFloat}, {}, "{window_size: 4}"),
                        "its stride is 0");
        VERIFY_CONTAINS(errorOf({Op::Custom, "Mfcc"}, {floats({1, 1, 9}), integers({0})}, {kFloat}),
                        "expected a positive sample rate");
        VERIFY_CONTAINS(
            errorOf({Op::Custom, "aeq.hadamard_rotation"}, {floats({2, 6})}, {kFloat}, {}, "{hadamard_size: 4}"),
            "a multiple of 4");
        VERIFY_CONTAINS(errorOf({Op::Custom, "aeq.hadamard_rotation"}, {floats({2, 6})}, {kFloat}, {}, "[1]"),
                        "not a FlexBuffer map");
    }
};

TENSORSTEP_TEST(BadOperandsTest)
#include "bad_operands_test.moc"
