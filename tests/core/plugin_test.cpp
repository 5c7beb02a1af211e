#include "core/runtime/interpreter.h"
#include "core/scenario/engine.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/plugins.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QFile>
#include <QTemporaryDir>
#include <QTest>

#include <cmath>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

ModelPtr customModel(const std::string& op, const std::string& options = {}, DataType type = DataType::Float32)
{
    return customNode(op, options, type).build();
}

Tensor run(const ModelPtr& model, const std::string& plugin, const Tensor& input = floats({1, 2}))
{
    return Interpreter(model, Engine({.plugins = {PluginChoice::parse(plugin)}}).resolver()).invoke({input})[0];
}

} // namespace

class PluginTest : public QObject {
    Q_OBJECT

    const std::string mish_ = buildPath("libmish.so").toStdString();
    const std::string liteRt_ = testPlugin("litert_style");
    const std::string micro_ = testPlugin("micro_kernels");

private slots:
    void mishIsNullWithoutItsPlugin()
    {
        QVERIFY(Engine().resolver().resolve(*customModel("Mish"), {}).support.cause == NullCause::UnresolvedCustom);
        QVERIFY(Engine({.plugins = {{mish_}}}).resolver().resolve(*customModel("Mish"), {}).support.runner ==
                Runner::Plugin);
    }

    void mishMatchesTheFormulaInAnyShape()
    {
        const Tensor input = Tensor::of<float>({2, 2, 2}, {-5, -1, 0, 1, 5, 20, 1e4, -1e4});
        const Tensor output = run(customModel("Mish"), mish_, input);
        QVERIFY(output.shape() == input.shape());
        for (int i = 0; i < input.count(); ++i) {
            const double x = input.values<float>()[i];
            QVERIFY(std::abs(output.values<float>()[i] - x * std::tanh(std::log1p(std::exp(x)))) <= 1e-5);
        }
    }

    void passesOnAKernelsMessages()
    {
        VERIFY_CONTAINS(
            errorOf([&] { run(customModel("Mish", {}, DataType::Int32), mish_, Tensor::of<int32_t>({2}, {1, 2})); }),
            "prepare failed: Mish maps FLOAT32 to FLOAT32, not INT32");
        VERIFY_CONTAINS(errorOf([&] { run(customModel("Repeat"), liteRt_); }),
                        "init failed: Repeat needs one byte of options, not 0");
    }

    void hostsOptionsTemporariesAndDynamicOutputs()
    {
        Interpreter interpreter(customModel("Repeat", "\2"), Engine({.plugins = {{liteRt_}}}).resolver());
        QVERIFY(interpreter.invoke({floats({1, 2})})[0] == Tensor::of<float>({2, 2}, {1, 2, 1, 2}));
        QVERIFY(interpreter.invoke({floats({3, 4, 5})})[0] == Tensor::of<float>({2, 3}, {3, 4, 5, 3, 4, 5}));
    }

    void chainsKernelsOfBothStyles()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {1}});
        const int repeated = m.tensor({"repeated"});
        m.customOp("Repeat", {x}, {repeated}, asBytes("\2"));
        m.customOp("scale", {repeated}, {m.output({"y"})});
        Interpreter interpreter(m.build(), Engine({.plugins = {{liteRt_}, {testPlugin("micro_style")}}}).resolver());
        QVERIFY(interpreter.invoke({floats({3})})[0] == Tensor::of<float>({2, 1}, {6, 6}));
        QVERIFY(interpreter.invoke({floats({1, 2})})[0] == Tensor::of<float>({2, 2}, {2, 4, 2, 4}));
    }

    void variablesGoBackWithTheExecution()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {1}});
        const int total = m.tensor({.name = "total", .shape = {1}, .fields = "is_variable: true"});
        m.customOp("RunningTotal", {x, total}, {m.output({"y", DataType::Float32, {1}})});
        Interpreter interpreter(m.build(), Engine({.plugins = {{liteRt_}}}).resolver());
        interpreter.invoke({floats({1})});
        const Execution afterOne = interpreter.execution();
        QVERIFY(interpreter.invoke({floats({2})})[0] == floats({3}));
        interpreter.restore(afterOne);
        QVERIFY(interpreter.invoke({floats({5})})[0] == floats({6}));
    }

    void cannotReachSharedValuesOrTheFile()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {2}});
        m.customOp("Overwrite", {x, m.constant("w", floats({7, 8}))}, {m.output({"y"})}, asBytes("options"));
        const ModelPtr model = m.build();
        const std::string before(asText(model->bytes));
        const Tensor input = floats({1, 2});
        run(model, liteRt_, input);
        QVERIFY(input == floats({1, 2}));
        QVERIFY(asText(model->bytes) == before);
    }

    void noticesAWritePastTheOutput()
    {
        VERIFY_CONTAINS(errorOf([&] { run(customModel("Overrun"), liteRt_); }),
                        "'y') has 8 bytes, and the plugin wrote past their end");
    }

    void listsWhatItFoundForAWrongName()
    {
        VERIFY_CONTAINS(errorOf([&] { run(customModel("Swish"), mish_); }), "libmish.so exports Register_MISH");
        VERIFY_CONTAINS(errorOf([&] { Engine({.plugins = {{liteRt_, "Swish", "Nothing"}}}).resolver(); }),
                        "tflite::ops::custom::Register_REPEAT");
        VERIFY_CONTAINS(errorOf([&] { run(customModel("Opaque"), liteRt_); }), "opaque API");
    }

    void takesAnExplicitSymbol()
    {
        for (const char* symbol :
             {"Register_REPEAT", "tflite::ops::custom::Register_REPEAT", "_ZN6tflite3ops6custom15Register_REPEATEv"}) {
            QCOMPARE(run(customModel("my:op", "\3"), liteRt_ + ":my:op=" + symbol).count(), 6);
        }
    }

    void saysWhyALibraryDoesNotLoad()
    {
        const auto errorLoading = [](const std::string& plugin) {
            return errorOf([&] { Engine({.plugins = {PluginChoice::parse(plugin)}}).resolver(); });
        };
        VERIFY_CONTAINS(errorLoading(testPlugin("undefined_symbols")),
                        "libundefined_symbols.so exports Register_NEEDY");
        VERIFY_CONTAINS(errorLoading(testPlugin("undefined_symbols")), "tflite::FirstMissingHelper");
        VERIFY_CONTAINS(errorLoading(testPlugin("undefined_symbols")), "tflite::SecondMissingHelper");
        VERIFY_CONTAINS(errorLoading("absent.so"), "absent.so: there is no such file");
        VERIFY_CONTAINS(errorLoading(sourcePath("LICENSE").toStdString()), "not a 64-bit shared library");
        VERIFY_CONTAINS(errorLoading(mish_ + ":Mish"), "write LIB or LIB:OP=SYMBOL");

        const QTemporaryDir folder;
        const QString truncated = folder.filePath("half.so");
        QVERIFY(QFile::copy(asQString(mish_), truncated) && QFile::resize(truncated, 5000));
        VERIFY_CONTAINS(errorLoading(truncated.toStdString()), "truncated");
    }

    void reloadsALibraryRewrittenWhileInUse()
    {
        const QTemporaryDir folder;
        const QString path = folder.filePath("libscale.so");
        const auto install = [&](const QString& name) {
            QFile built(asQString(testPlugin(name)));
            QFile installed(path);
            return built.open(QIODevice::ReadOnly) && installed.open(QIODevice::WriteOnly) &&
                   installed.write(built.readAll()) > 0;
        };
        QVERIFY(install("micro_style"));
        Interpreter old(customModel("Scale"), Engine({.plugins = {{path.toStdString()}}}).resolver());
        QVERIFY(old.invoke({floats({1, 2})})[0] == floats({2, 4}));
        QVERIFY(install("micro_style_rebuilt"));
        QVERIFY(run(customModel("Scale"), path.toStdString()) == floats({3, 6}));
        QVERIFY(old.invoke({floats({1, 2})})[0] == floats({2, 4}));
    }

    void givesEachBinaryItsOwnRuntimeShape()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {2, 3}});
        m.customOp("Measure", {x}, {m.output({"y", DataType::Float32, {2}})});
        const Tensor input = Tensor::zeros(DataType::Float32, {2, 3});
        for (const char* plugin : {"shape_litert", "shape_micro", "shape_own"}) {
            QVERIFY2(run(m.build(), testPlugin(plugin), input) == floats({6, 3}), plugin);
        }
        VERIFY_CONTAINS(errorOf([&] { run(m.build(), testPlugin("shape_old_litert"), input); }),
                        "do not tell whether it expects LiteRT's RuntimeShape or TFLite Micro's");
    }

    void hostsMicroContext()
    {
        QVERIFY(run(customModel("Reverse"), micro_) == floats({2, 1}));
        VERIFY_CONTAINS(errorOf([&] {
                            run(customModel("Reverse", {}, DataType::Int32), micro_, Tensor::of<int32_t>({2}, {1, 2}));
                        }),
                        "prepare failed: Type INT32 is not supported");

        ModelBuilder m;
        const int x = m.input({"x", DataType::Int8, {2}, {0.25F, 0.5F}});
        m.customOp("FirstScale", {x}, {m.output({"y", DataType::Float32, {1}})});
        QVERIFY(run(m.build(), micro_, Tensor::zeros(DataType::Int8, {2})) == floats({0.25F}));
    }

    void refusesAResizedInputThatAMicroKernelIgnores()
    {
        VERIFY_CONTAINS(errorOf([&] { run(customModel("Reverse"), micro_, floats({1})); }),
                        "has shape [1], not the file's [2]");
    }

    void aMicroKernelsMemoryFollowsTheExecution()
    {
        Interpreter interpreter(customModel("Total"), Engine({.plugins = {{micro_}}}).resolver());
        const auto add = [&](float x) { return interpreter.invoke({floats({x, 0})})[0].values<float>()[0]; };
        QCOMPARE(add(1), 101.0F);
        QCOMPARE(add(2), 103.0F);
        const Execution afterTwo = interpreter.execution();
        QCOMPARE(add(4), 107.0F);
        interpreter.restore(afterTwo);
        QCOMPARE(add(8), 111.0F);
        VERIFY_CONTAINS(errorOf([&] { add(-1); }), "SIGABRT");
        QCOMPARE(add(16), 127.0F);
        interpreter.resetState();
        QCOMPARE(add(1), 101.0F);
    }

    void saysWhenAMicroKernelsMemoryIsLost()
    {
        const Tensor input = Tensor::zeros(DataType::Float32, {10 << 20});
        ModelBuilder m;
        m.customOp("Total", {m.input({"x", DataType::Float32, input.shape()})}, {m.output({"y"})});
        Interpreter interpreter(m.build(), Engine({.plugins = {{micro_}}}).resolver());
        interpreter.invoke({input});
        interpreter.invoke({input});
        const Execution afterTwo = interpreter.execution();
        interpreter.invoke({input});
        interpreter.restore(afterTwo);
        VERIFY_CONTAINS(errorOf([&] { interpreter.invoke({input}); }), "memory cannot be restored");
    }

    void refusesWhatMicroContextCannotServe()
    {
        for (const auto& [op, reason] :
             {std::pair{"OldInput", "October 2023"}, std::pair{"OldOutput", "October 2023"},
              std::pair{"Graph", "MicroContext::graph()"}, std::pair{"Compressed", "USE_TFLM_COMPRESSION"}}) {
            const ModelPtr model = customModel(op);
            VERIFY_CONTAINS(errorOf([&] { run(model, micro_); }), reason);
        }
    }

    void hintsAtStaticMemory()
    {
        // One reads a tensor's type first, and the other only its `user_data`.
        for (const char* op : {"Reverse", "Total"}) {
            VERIFY_CONTAINS(errorOf([&] { run(customModel(op), testPlugin("micro_kernels_static")); }),
                            "TF_LITE_STATIC_MEMORY");
        }
    }
};

TENSORSTEP_TEST(PluginTest)
#include "plugin_test.moc"
