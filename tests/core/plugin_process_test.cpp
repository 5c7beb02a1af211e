#include "core/flex/provider.h"
#include "core/foreign/connection.h"
#include "core/plugin/provider.h"
#include "core/runtime/interpreter.h"
#include "tests/support/errors.h"
#include "tests/support/flex_options.h"
#include "tests/support/paths.h"
#include "tests/support/plugins.h"
#include "tests/support/suite.h"
#include "tests/support/tensors.h"

#include <QFile>
#include <QTemporaryDir>
#include <QTest>

#include <csignal>
#include <future>
#include <numeric>
#include <thread>

using namespace tensorstep;
using namespace tensorstep::test;
using namespace std::chrono_literals;

namespace {

/// Long enough for a call that does not hang, on a busy machine.
constexpr double kTimeout = 1;

Resolver resolverOf(const std::string& plugin, double timeout = 0)
{
    Resolver resolver;
    resolver.add(pluginProvider({PluginChoice::parse(plugin)}, timeout));
    return resolver;
}

Interpreter faulty(const QString& plan, double timeout = 0)
{
    return {customNode("Faulty", plan.toStdString()).build(), resolverOf(testPlugin("faulty"), timeout)};
}

/// The faulty plugin spares a negative input.
bool doubles(Interpreter& interpreter)
{
    return interpreter.invoke({floats({-1, 3})})[0] == floats({-2, 6});
}

bool isCancelled(const std::function<void(const CancelFlag&)>& work)
{
    CancelFlag cancel;
    const std::jthread user([&] {
        std::this_thread::sleep_for(300ms);
        cancel.request();
    });
    try {
        work(cancel);
    } catch (const Cancelled&) {
        return true;
    }
    return false;
}

} // namespace

class PluginProcessTest : public QObject {
    Q_OBJECT

private slots:
    void cleanup()
    {
        qunsetenv("FAULTY_PLUGIN");
        QCOMPARE(childProcesses(), QList<qint64>());
    }

    void namesEachFaultAtEachStage_data()
    {
        QTest::addColumn<QString>("stage");
        QTest::addColumn<QString>("fault");
        QTest::addColumn<QString>("expected");
        const std::map<QString, QString> endings{{"segfault", "crashed with SIGSEGV (Segmentation fault)"},
                                                 {"abort", "crashed with SIGABRT (Aborted)"},
                                                 {"exit", "exited with status 0"},
                                                 {"hang", "timed out after 1 s"}};
        for (const QString stage : {"load", "factory", "init", "prepare", "invoke", "free"}) {
            for (const auto& [fault, ending] : endings) {
                const QString place = stage == "load" ? "its initializers" : stage == "factory" ? "init" : stage;
                QTest::newRow(qPrintable(stage + " " + fault))
                    << stage << fault << "the plugin libfaulty.so " + ending + " in " + place;
            }
        }
    }

    void namesEachFaultAtEachStage()
    {
        QFETCH(QString, stage);
        QFETCH(QString, fault);
        QFETCH(QString, expected);
        qputenv("FAULTY_PLUGIN", (stage + " " + fault).toUtf8());
        const QString error = errorOf([&] {
            Interpreter interpreter = faulty(stage + " " + fault, kTimeout);
            interpreter.invoke({floats({1, 2})});
            throw Error(interpreter.freeKernels().at(0).message);
        });
        VERIFY_CONTAINS(error, expected);
        VERIFY_CONTAINS(error, stage == "load" ? "cannot load the plugin" : "node 0 (Faulty) failed");
    }

    void aTensorFlowThatCannotLoadLeavesItsNodesNull()
    {
        const auto reason = [] {
            Resolver resolver;
            resolver.add(flexProvider({.native = false, .tensorFlowLibrary = testPlugin("faulty")}));
            return resolver.resolve(*mixedFlexModel().build(), {}).support.reason;
        };
        VERIFY_CONTAINS(reason(), "has no function TF_NewStatus");
        qputenv("FAULTY_PLUGIN", "load segfault");
        VERIFY_CONTAINS(reason(), "libfaulty.so) crashed with SIGSEGV");
    }

    void survivesOtherMischief()
    {
        for (const QString stage : {"init", "prepare", "invoke"}) {
            VERIFY_CONTAINS(errorOf([&] { faulty(stage + " throw").invoke({floats({1, 2})}); }),
                            stage + " threw an exception: thrown in " + stage);
        }
        VERIFY_CONTAINS(errorOf([] { faulty("invoke scribble").invoke({floats({1, 2})}); }),
                        "something else was written to its socket");
        qputenv("FAULTY_PLUGIN", "unload hang");
        Interpreter interpreter = faulty("");
        QVERIFY(doubles(interpreter));
    }

    void runsAgainAfterACrash()
    {
        ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {2}});
        const int doubled = m.tensor({"doubled"});
        m.customOp("Faulty", {x, m.constant("w", floats({7}))}, {doubled});
        m.customOp("Faulty", {doubled}, {m.output({"y"})}, asBytes("invoke segfault"));
        Interpreter interpreter(m.build(), resolverOf(testPlugin("faulty")));
        for (int attempt = 0; attempt < 2; ++attempt) {
            VERIFY_CONTAINS(errorOf([&] { interpreter.invoke({floats({1, 2})}); }), "node 1 (Faulty) failed");
            QVERIFY(interpreter.value({0, doubled}) == floats({2, 4}));
            QVERIFY(interpreter.invoke({floats({-1, 2})})[0] == floats({-4, 8}));
        }
    }

    void noticesAProcessKilledBetweenCalls()
    {
        Interpreter interpreter = faulty("");
        QVERIFY(doubles(interpreter));
        QCOMPARE(childProcesses().size(), 1);
        kill(static_cast<pid_t>(childProcesses()[0]), SIGKILL);
        VERIFY_CONTAINS(errorOf([&] { doubles(interpreter); }), "was killed by SIGKILL");
        QVERIFY(doubles(interpreter));
    }

    void cancelEndsAHungCall()
    {
        for (const char* plan : {"init hang", "prepare hang", "invoke hang"}) {
            Interpreter interpreter = faulty(plan);
            interpreter.begin({floats({1, 2})});
            QVERIFY(isCancelled([&](const CancelFlag& cancel) { interpreter.step(cancel); }));
            QCOMPARE(interpreter.execution().step, 0);
            QVERIFY(childProcesses().isEmpty());
        }
        qputenv("FAULTY_PLUGIN", "load hang");
        QVERIFY(isCancelled([](const CancelFlag& cancel) { pluginProvider({{testPlugin("faulty")}}, 0, cancel); }));
    }

    void interpretersDoNotShareTheirFate()
    {
        const Resolver resolver = resolverOf(testPlugin("faulty"));
        const ModelPtr hanging = customNode("Faulty", "invoke hang").build();
        Interpreter bystander(hanging, resolver);
        QVERIFY(doubles(bystander));

        CancelFlag cancel;
        auto hung = std::async(std::launch::async, [&] {
            Interpreter interpreter(hanging, resolver);
            interpreter.begin({floats({1, 2})});
            interpreter.step(cancel);
        });
        auto crashed = std::async(std::launch::async, [&] {
            Interpreter interpreter(customNode("Faulty", "invoke abort").build(), resolver);
            return errorOf([&] { interpreter.invoke({floats({1, 2})}); });
        });
        const QString crash = crashed.get();
        const bool workedMeanwhile = hung.wait_for(300ms) == std::future_status::timeout && doubles(bystander);
        cancel.request();
        QVERIFY_THROWS_EXCEPTION(Cancelled, hung.get());
        VERIFY_CONTAINS(crash, "SIGABRT");
        QVERIFY(workedMeanwhile && doubles(bystander));
    }

    void outlivesTheThreadThatStartedIt()
    {
        std::optional<Interpreter> interpreter;
        std::thread([&] {
            interpreter.emplace(customNode("Faulty").build(), resolverOf(testPlugin("faulty")));
            doubles(*interpreter);
        }).join();
        const QList<qint64> before = childProcesses();
        QVERIFY(doubles(*interpreter));
        QCOMPARE(childProcesses(), before);
    }

    void restartsWithTheCodeThatTheFileHeld()
    {
        const QTemporaryDir folder;
        const QString path = folder.filePath("libmine.so");
        QVERIFY(QFile::copy(asQString(testPlugin("faulty")), path));
        Interpreter interpreter(customNode("Faulty", "invoke abort").build(), resolverOf(path.toStdString()));
        QVERIFY(QFile::resize(path, 0));
        VERIFY_CONTAINS(errorOf([&] { interpreter.invoke({floats({1, 2})}); }), "libmine.so crashed");
        QVERIFY(doubles(interpreter));
    }

    void findsLibrariesBesideThePlugin()
    {
        Interpreter interpreter(customNode("Scale").build(), resolverOf(testPlugin("with_neighbour")));
        QVERIFY(interpreter.invoke({floats({1, 2})})[0] == floats({5, 10}));
    }

    void carriesLargeTensorsAndEditedConstants()
    {
        std::vector<float> values(1 << 20);
        std::iota(values.begin(), values.end(), 0);
        ModelBuilder m;
        const int w = m.constant("w", floats({1, 2}));
        m.customOp("Faulty", {w}, {m.output({"y"})});
        Interpreter interpreter(m.build(), resolverOf(testPlugin("faulty")));
        QVERIFY(interpreter.invoke({})[0] == floats({2, 4}));
        interpreter.setOverrides({{{0, w}, Tensor::of({std::ssize(values)}, values)}});
        std::ranges::for_each(values, [](float& value) { value *= 2; });
        QVERIFY(interpreter.invoke({})[0] == Tensor::of({std::ssize(values)}, values));
        interpreter.setOverrides({});
        QVERIFY(interpreter.invoke({})[0] == floats({2, 4}));
    }

    void sendsAConstantOnce()
    {
        auto [near, socket] = Channel::open();
        Channel far(std::move(socket));
        foreign::Connection sender(near);
        foreign::Connection receiver(far);
        const auto transfer = [&](const foreign::Operand& operand) {
            sender.send(foreign::Message::of(operand));
            return receiver.receive().first.take<Tensor>();
        };
        const foreign::Operand constant{floats({1, 2}), TensorId{0, 3}};
        const Tensor first = transfer(constant);
        QVERIFY(first == constant.value && transfer(constant).isSameAs(first));
        QVERIFY(!transfer({constant.value}).isSameAs(first));
    }
};

TENSORSTEP_TEST(PluginProcessTest)
#include "plugin_process_test.moc"
