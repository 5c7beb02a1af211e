// Runs the generated cases in tests/data/kernels. KERNEL_FAMILY=name runs one archive only.

#include "core/base/complex_types.h"
#include "core/io/npz.h"
#include "core/kernels/registry/registry.h"
#include "core/model/open_model.h"
#include "core/rewrite/writer.h"
#include "core/runtime/elements.h"
#include "core/runtime/interpreter.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QTest>

#include <set>

using namespace tensorstep;
using namespace tensorstep::kernels;

namespace {

/// What a sum of terms with both signs may lose, as a share of the largest result or of 1.
constexpr double kCancellation = 1e-6;

/// One entry of an archive's index; tests/fixtures/kernel_cases/archive.py describes the format.
struct KernelCase {
    QString name;
    QJsonObject entry;
    Tensor bytes;

    ByteSpan bytesAt(const QJsonValue& range) const
    {
        return bytes.bytes().subspan(range[0].toInteger(), range[1].toInteger());
    }

    ModelPtr model() const
    {
        const ByteSpan file = bytesAt(entry["model"]);
        return openModelFromMemory({file.begin(), file.end()}, name.toStdString());
    }

    std::vector<Tensor> inputs() const
    {
        std::vector<Tensor> values;
        for (const auto& input : entry["inputs"].toArray()) {
            values.push_back(tensor(input));
        }
        return values;
    }

    Tensor tensor(const QJsonValue& description) const
    {
        Shape shape;
        for (const auto& extent : description["shape"].toArray()) {
            shape.push_back(extent.toInteger());
        }
        return Tensor::copyOf(static_cast<DataType>(description["type"].toInt()), shape, bytesAt(description["bytes"]));
    }
};

std::vector<KernelCase> readCases(const QString& family)
{
    std::vector<KernelCase> cases;
    for (const QFileInfo& file : QDir(test::sourcePath("tests/data/kernels")).entryInfoList({family + ".npz"})) {
        const std::vector<NamedTensor> arrays = readNpz(file.filePath().toStdString());
        const std::string_view index = asText(arrays.at(0).value.bytes());
        for (const QJsonValue entry : QJsonDocument::fromJson(QByteArray::fromStdString(std::string(index))).array()) {
            cases.push_back({file.baseName() + "/" + entry["name"].toString(), entry.toObject(), arrays.at(1).value});
        }
    }
    return cases;
}

Complex128 complexAt(const Tensor& tensor, int64_t index)
{
    switch (tensor.type()) {
    case DataType::Complex64: return tensor.values<Complex64>()[index];
    case DataType::Complex128: return tensor.values<Complex128>()[index];
    default: return numberAt(tensor, index);
    }
}

void requireElement(bool close, const Tensor& actual, const Tensor& expected, int64_t index)
{
    if (!close) {
        fail("element {} is {}, expected {}", index, elementText(actual, index), elementText(expected, index));
    }
}

/// Each element within `tolerance` of its own size, however small it is beside the others.
void compareFloats(const Tensor& actual, const Tensor& expected, double tolerance, bool cancels)
{
    double largest = 1;
    for (int64_t i = 0; i < expected.count(); ++i) {
        const double size = std::abs(complexAt(expected, i));
        largest = std::isfinite(size) ? std::max(largest, size) : largest;
    }
    // Below the normal range, a type runs out of digits.
    const double underflow = expected.type() == DataType::Float16 ? 0x1p-24 : 0x1p-126;
    const double slack = cancels ? kCancellation * largest : underflow;
    for (int64_t i = 0; i < expected.count(); ++i) {
        const Complex128 got = complexAt(actual, i);
        const Complex128 want = complexAt(expected, i);
        const double error = std::abs(got - want);
        requireElement(std::isfinite(error) ? error <= slack + tolerance * std::abs(want)
                                            : got == want || (std::isnan(std::abs(got)) && std::isnan(std::abs(want))),
                       actual, expected, i);
    }
}

void compare(const Tensor& actual, const KernelCase& kernelCase, const QJsonValue& expectation)
{
    const Tensor expected = kernelCase.tensor(expectation);
    require(actual.type() == expected.type() && actual.shape() == expected.shape(), "it is {} {}, expected {} {}",
            actual.type(), actual.shape(), expected.type(), expected.shape());
    if (isFloat(expected.type()) || isComplex(expected.type())) {
        compareFloats(actual, expected, expectation["tolerance"].toDouble(), kernelCase.entry["cancels"].toBool());
        return;
    }
    const int steps = expectation["steps"].toInt();
    for (int64_t i = 0; i < expected.count(); ++i) {
        requireElement(expected.type() == DataType::String ? actual.stringAt(i) == expected.stringAt(i)
                       : steps == 0 ? integerAt(actual, i) == integerAt(expected, i)
                                    : std::abs(numberAt(actual, i) - numberAt(expected, i)) <= steps,
                       actual, expected, i);
    }
}

Resolver resolverFor(KernelSet set)
{
    Resolver resolver;
    resolver.add(builtinRegistry().provider(set));
    return resolver;
}

/// Fails at the first difference, and keeps `place` up to date for the message.
void run(const KernelCase& kernelCase, const ModelPtr& model, KernelSet set, QString& place)
{
    const Engine engine(
        {.referenceKernels = set == KernelSet::Reference,
         .numerics = numericsNamed(kernelCase.entry["numerics"].toString().toStdString()).value_or(Numerics::Reference),
         .flex = FlexMode::None});
    const std::unique_ptr<Interpreter> interpreter = engine.interpreterFor(model);
    const std::vector<Tensor> inputs = kernelCase.inputs();
    const QJsonArray invocations = kernelCase.entry["invocations"].toArray();
    for (int invocation = 0; invocation < invocations.size(); ++invocation) {
        place = QString("invocation %1").arg(invocation);
        const std::vector<Tensor> outputs = interpreter->invoke(inputs);
        const QJsonArray expectations = invocations[invocation].toArray();
        require(!outputs.empty() && std::ssize(outputs) == expectations.size(), "{} outputs, expected {}",
                outputs.size(), expectations.size());
        for (int output = 0; output < expectations.size(); ++output) {
            place = QString("invocation %1, output %2").arg(invocation).arg(output);
            compare(outputs[output], kernelCase, expectations[output]);
        }
    }
}

/// Values of the same type that a kernel may not expect: other ranks, other extents, and indices out of range.
std::vector<Tensor> distortionsOf(const Tensor& value)
{
    Shape deeper = value.shape();
    deeper.insert(deeper.begin(), 1);
    std::vector<Tensor> distortions{value.reshaped({value.count()}), value.reshaped(deeper)};
    if (!isNumeric(value.type())) {
        return distortions;
    }
    distortions.push_back(Tensor::zeros(value.type(), {}));
    for (int axis = 0; axis < value.rank(); ++axis) {
        for (const int64_t extent : {int64_t{0}, value.shape()[axis] - 1, value.shape()[axis] + 1}) {
            Shape shape = value.shape();
            shape[axis] = std::max<int64_t>(extent, 0);
            distortions.push_back(Tensor::zeros(value.type(), shape));
        }
    }
    for (const double number : {0.0, -1.0, -HUGE_VAL, isFloat(value.type()) ? std::nan("") : 9.0}) {
        Tensor& filled = distortions.emplace_back(Tensor::zeros(value.type(), value.shape()));
        for (int64_t i = 0; i < filled.count(); ++i) {
            setNumber(filled, i, number);
        }
    }
    return distortions;
}

/// The message of the first fault; empty when there is none. A distorted loop may never end, so it gives up early.
QString faultOf(Interpreter& interpreter, const std::vector<Tensor>& inputs)
{
    constexpr int kMostSteps = 100;
    interpreter.resetState();
    interpreter.begin(inputs);
    for (int step = 0; step < kMostSteps && !interpreter.finished(); ++step) {
        if (const StepResult result = interpreter.step(); result.fault) {
            return QString::fromStdString(result.fault->message);
        }
    }
    return {};
}

/// Replaces one input or constant at a time, and lists the faults that no check of a kernel's produced.
QStringList uncheckedFaults(const KernelCase& kernelCase, KernelSet set, Numerics numerics = Numerics::Reference)
{
    static const QRegularExpression kLibraryMessage("std::|_M_|bad_|bad (optional|variant)|::at\\b|out of memory");
    const ModelPtr model = kernelCase.model();
    Interpreter interpreter(model, resolverFor(set), {.numerics = numerics});
    const std::vector<Tensor> inputs = kernelCase.inputs();
    QStringList faults;
    for (int tensor = 0; tensor < std::ssize(model->subgraphs[0].tensors); ++tensor) {
        interpreter.setOverrides({});
        interpreter.begin(inputs);
        const Tensor value = interpreter.value({0, tensor});
        for (const Tensor& distortion : value ? distortionsOf(value) : std::vector<Tensor>()) {
            interpreter.setOverrides({{{0, tensor}, distortion}});
            if (const QString fault = faultOf(interpreter, inputs); fault.contains(kLibraryMessage)) {
                faults << QString("tensor %1 as %2: %3").arg(tensor).arg(toString(distortion.shape()).c_str(), fault);
            }
        }
    }
    return faults;
}

} // namespace

class CasesTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase()
    {
        cases_ = readCases(qEnvironmentVariable("KERNEL_FAMILY", "*"));
        QVERIFY2(!cases_.empty(), "there is no such archive in tests/data/kernels");
    }

    void givesTheExpectedOutputs_data()
    {
        QTest::addColumn<int>("index");
        for (int index = 0; index < std::ssize(cases_); ++index) {
            QTest::newRow(qPrintable(cases_[index].name)) << index;
        }
    }

    void givesTheExpectedOutputs()
    {
        QFETCH(const int, index);
        const KernelCase& kernelCase = cases_[index];
        for (const KernelSet set : {KernelSet::Reference, KernelSet::Fast}) {
            QString place = "opening";
            const QString problem = test::errorOf([&] { run(kernelCase, kernelCase.model(), set, place); });
            QVERIFY2(problem.isEmpty(), qPrintable(QString("%1 kernels against %2 answers, %3: %4")
                                                       .arg(set == KernelSet::Fast ? "fast" : "reference",
                                                            kernelCase.entry["source"].toString(), place, problem)));
        }
    }

    /// Between them, the cases have nearly every kind of option, type and quantization.
    void givesThemAfterARoundTripThroughTheWriter()
    {
        for (const KernelCase& kernelCase : cases_) {
            QString place = "writing";
            const QString problem = test::errorOf(
                [&] { run(kernelCase, buildModel(Draft(kernelCase.model())), KernelSet::Reference, place); });
            QVERIFY2(problem.isEmpty(), qPrintable(QString("%1, %2: %3").arg(kernelCase.name, place, problem)));
        }
    }

    /// A test of the test: no bound is so wide that a wrong scale, or one wrong small value, would pass.
    void noticesAnErrorOfThreePercent()
    {
        for (const KernelCase& kernelCase : cases_) {
            const QJsonValue expectation = kernelCase.entry["invocations"][0][0];
            const Tensor expected = kernelCase.tensor(expectation);
            const double least = kernelCase.entry["cancels"].toBool() ? 0.01 : 1e-30;
            for (int64_t i = 0; expected.type() == DataType::Float32 && i < expected.count(); ++i) {
                if (const double value = numberAt(expected, i); std::isfinite(value) && std::abs(value) > least) {
                    Tensor wrong = expected.clone();
                    setNumber(wrong, i, 0.97 * value);
                    QVERIFY2(!test::errorOf([&] { compare(wrong, kernelCase, expectation); }).isEmpty(),
                             qPrintable(kernelCase.name));
                }
            }
        }
    }

    void survivesDistortedOperands_data() { givesTheExpectedOutputs_data(); }

    /// Most telling under the sanitizers.
    void survivesDistortedOperands()
    {
        QFETCH(const int, index);
        QCOMPARE(uncheckedFaults(cases_[index], KernelSet::Reference).join('\n'), "");
        QCOMPARE(uncheckedFaults(cases_[index], KernelSet::Fast).join('\n'), "");
        const Numerics other = kAllNumerics[1 + index % (kAllNumerics.size() - 1)];
        QCOMPARE(uncheckedFaults(cases_[index], KernelSet::Fast, other).join('\n'), "");
    }

    void everyFormHasACase()
    {
        if (qEnvironmentVariableIsSet("KERNEL_FAMILY")) {
            QSKIP("needs every family");
        }
        std::set<const Form*> covered;
        for (const KernelCase& kernelCase : cases_) {
            const ModelPtr model = kernelCase.model();
            for (int subgraph = 0; subgraph < std::ssize(model->subgraphs); ++subgraph) {
                for (int node = 0; node < std::ssize(model->subgraphs[subgraph].operators); ++node) {
                    covered.insert(builtinRegistry().formFor(*model, {subgraph, node}));
                }
            }
        }
        int missing = 0;
        for (const auto& [key, entry] : builtinRegistry().entries()) {
            for (const Form& form : entry.forms) {
                if (!covered.contains(&form)) {
                    qWarning("no case for %s: %s", OperatorCode{key.first, key.second}.name().c_str(),
                             toString(form).c_str());
                    ++missing;
                }
            }
        }
        QCOMPARE(missing, 0);
    }

private:
    std::vector<KernelCase> cases_;
};

TENSORSTEP_TEST(CasesTest)
#include "cases_test.moc"
