#include "core/analysis/memory/memory.h"
#include "core/analysis/profile/profile.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/sample_graphs.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTemporaryDir>
#include <QTest>

#include <numeric>
#include <random>

using namespace tensorstep;
using namespace tensorstep::test;

namespace {

TensorSpec bytesOf(int64_t bytes, const std::string& name = "t")
{
    return {name, DataType::Int8, {bytes}};
}

/// Tensor n has `sizes[n]` bytes, and node n reads it. The planner only needs the operands.
ModelBuilder chainOf(const std::vector<int64_t>& sizes)
{
    ModelBuilder m;
    int tensor = m.input(bytesOf(sizes[0], "=input"));
    for (const int64_t size : std::span(sizes).subspan(1)) {
        const int next = m.tensor(bytesOf(size));
        m.op(Op::Relu, {tensor}, {next});
        tensor = next;
    }
    m.markOutput(tensor);
    return m;
}

/// The greedy plan takes 128 bytes, and alternating between floor and ceiling takes 96.
ModelBuilder wastefulChain()
{
    return chainOf({48, 32, 48, 48, 16, 32, 64});
}

ModelBuilder withOfflineWords(ModelBuilder m, const std::vector<int32_t>& words)
{
    m.metadata("OfflineMemoryAllocation", {reinterpret_cast<const uint8_t*>(words.data()), words.size() * 4});
    return m;
}

/// Counts x from 0 to 5.
ModelBuilder countingLoop()
{
    ModelBuilder m;
    const TensorSpec counter{"x", DataType::Int32, {}};
    const int start = m.constant("start", Tensor::of<int32_t>({}, {0}));
    m.op(Op::While, {start}, {m.output(counter)}, "cond_subgraph_index: 1, body_subgraph_index: 2");
    m.subgraph("cond");
    const std::vector<int> compared = {m.input(counter), m.constant("end", Tensor::of<int32_t>({}, {5}))};
    m.op(Op::Less, compared, {m.output({"more", DataType::Bool, {}})});
    m.subgraph("body");
    const std::vector<int> added = {m.input(counter), m.constant("one", Tensor::of<int32_t>({}, {1}))};
    m.op(Op::Add, added, {m.output(counter)});
    return m;
}

QString spansOf(const Lifetimes& lifetimes)
{
    QStringList spans;
    for (const Block& block : lifetimes.blocks) {
        spans << QString("%1:%2=%3-%4").arg(block.id.subgraph).arg(block.id.tensor).arg(block.first).arg(block.last);
    }
    return spans.join(' ');
}

bool collides(const Block& a, int64_t offsetA, const Block& b, int64_t offsetB)
{
    return a.livesWith(b) && offsetA < offsetB + b.size && offsetB < offsetA + a.size;
}

/// By comparing every pair.
bool isSound(const Lifetimes& lifetimes, const ArenaPlan& plan)
{
    const std::vector<Block>& blocks = lifetimes.blocks;
    for (size_t a = 0; a < blocks.size(); ++a) {
        if (plan.offsets[a] < 0 || plan.offsets[a] % kArenaAlignment != 0 ||
            plan.offsets[a] + blocks[a].size > plan.bytes ||
            blocks[a].fixedOffset.value_or(plan.offsets[a]) != plan.offsets[a]) {
            return false;
        }
        for (size_t b = 0; b < a; ++b) {
            if (collides(blocks[a], plan.offsets[a], blocks[b], plan.offsets[b])) {
                return false;
            }
        }
    }
    return true;
}

/// The greedy rule by trying every aligned offset.
std::vector<int64_t> slowGreedyOffsets(const std::vector<Block>& blocks)
{
    std::vector<size_t> order(blocks.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(),
                      [&](size_t i) { return std::tuple(blocks[i].fixedOffset.has_value(), blocks[i].size, i); });
    std::vector<int64_t> offsets(blocks.size());
    for (auto next = order.begin(); next != order.end(); ++next) {
        const Block& block = blocks[*next];
        int64_t& offset = offsets[*next] = block.fixedOffset.value_or(0);
        while (std::any_of(order.begin(), next,
                           [&](size_t i) { return collides(block, offset, blocks[i], offsets[i]); })) {
            offset += kArenaAlignment;
        }
    }
    return offsets;
}

Lifetimes randomLifetimes(unsigned seed)
{
    std::mt19937 random(seed);
    Model model = *randomGraph(static_cast<int>(1 + random() % 40), seed, seed % 5 == 0);
    for (TensorInfo& info : model.subgraphs[0].tensors) {
        info.shape = {static_cast<int64_t>(1 + random() % 50)};
    }
    Lifetimes lifetimes = traceLifetimes(model, 0);
    if (seed % 3 == 0) {
        lifetimes.blocks[random() % lifetimes.blocks.size()].fixedOffset = kArenaAlignment * (random() % 20);
    }
    return lifetimes;
}

QString contentsOf(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

} // namespace

class MemoryProfileTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

private slots:
    void livesFromWriteToLastRead()
    {
        ModelBuilder m;
        const int x = m.input(bytesOf(10));
        const int early = m.output(bytesOf(100));
        const int state = m.tensor({.type = DataType::Int8, .shape = {40}, .fields = "is_variable: true"});
        const int middle = m.tensor(bytesOf(17));
        m.op(Op::Add, {x, m.constant("w", Tensor::of<int8_t>({1}, {1})), -1}, {early});
        m.op(Op::Add, {x, state}, {middle, m.tensor(bytesOf(0))});
        m.op(Op::Relu, {middle}, {m.output(bytesOf(64))});
        const Lifetimes lifetimes = traceLifetimes(*m.build(), 0);
        QCOMPARE(spansOf(lifetimes), "0:0=0-2 0:1=1-3 0:3=2-3 0:6=3-3");
        QCOMPARE(lifetimes.liveBytes, (std::vector<int64_t>{16, 128, 160, 208}));
        QCOMPARE(lifetimes.liveAt(lifetimes.peakStep), (std::vector{1, 3, 2}));
        QCOMPARE(lifetimes.variableBytes, 48);
    }

    void plansBodiesInsideTheirCaller()
    {
        QCOMPARE(spansOf(traceLifetimes(*countingLoop().build(), 0)), "0:1=1-5 1:0=2-3 1:2=3-3 2:0=4-5 2:2=5-5");
    }

    void walksSharedAndRecursiveSubgraphsOnce()
    {
        // Following every call would take 2^60 steps before it reached the recursion.
        constexpr int kDepth = 60;
        ModelBuilder m;
        for (int level = 0; level < kDepth; ++level) {
            m.op(Op::If, {m.input(bytesOf(1))}, {m.output(bytesOf(1))},
                 fmt::format("then_subgraph_index: {0}, else_subgraph_index: {0}", (level + 1) % kDepth));
            m.subgraph("next");
        }
        const MemoryReport report = analyzeMemory(*m.build(), 0);
        QCOMPARE(report.greedy.bytes, kArenaAlignment * 2 * kDepth);
        VERIFY_CONTAINS(report.warnings.at(0), "calls itself");
    }

    void noLiveTensorsOverlapInAnyPlan()
    {
        int improved = 0;
        for (unsigned seed = 0; seed < 150; ++seed) {
            const Lifetimes lifetimes = randomLifetimes(seed);
            const ArenaPlan greedy = planGreedily(lifetimes);
            const ArenaPlan tighter = planTightly(lifetimes, greedy);
            QVERIFY2(isSound(lifetimes, greedy) && isSound(lifetimes, tighter), qPrintable(QString::number(seed)));
            QCOMPARE(greedy.offsets, slowGreedyOffsets(lifetimes.blocks));
            QVERIFY(lifetimes.peakBytes() <= tighter.bytes && tighter.bytes <= greedy.bytes);
            improved += tighter.bytes < greedy.bytes ? 1 : 0;
        }
        QVERIFY(improved > 20);
    }

    void plansLargeGraphsInFull()
    {
        for (const ModelPtr& model : {maskedBlocks(100000), fanGraph(100000), skipGraph(100000)}) {
            const MemoryReport report = analyzeMemory(*model, 0);
            QVERIFY(!report.greedy.cutShort);
            QCOMPARE(report.tighter().bytes, report.lifetimes.peakBytes());
        }
    }

    void namesEveryFirstOverwriter()
    {
        const Lifetimes lifetimes = traceLifetimes(*chainOf({64, 16, 32, 16, 32, 16}).build(), 0);
        const ArenaPlan plan{{0, 64, 0, 32, 0, 48}, 80};
        QCOMPARE(overwritersOf(lifetimes, plan, 0), (std::vector{2, 3, 5}));
        QVERIFY(overwritersOf(lifetimes, plan, 1).empty());
    }

    void honoursOfflineOffsets()
    {
        const MemoryReport report =
            analyzeMemory(*withOfflineWords(chainOf({32, 32, 32}), {1, 1, 3, -1, 16, -1}).build(), 0);
        QCOMPARE(report.greedy.offsets, (std::vector<int64_t>{48, 16, 48}));
        QCOMPARE(report.tighter().offsets[1], 16);
        QVERIFY(report.warnings.empty());
    }

    void warnsOfBadOfflinePlans()
    {
        const auto warningFor = [](const std::vector<int32_t>& words) {
            return analyzeMemory(*withOfflineWords(chainOf({32, 32, 32}), words).build(), 0).warnings.at(0);
        };
        VERIFY_CONTAINS(warningFor({1, 1, 3, 0, 32, 48}), "tensor 1 't' and tensor 2 't' overlap");
        VERIFY_CONTAINS(warningFor({1, 1, 2, 0, 32}), "2 offsets for 3 tensors");
        VERIFY_CONTAINS(warningFor({1, 1, 3, 0}), "cut short");
        VERIFY_CONTAINS(warningFor({1}), "cut short");
        VERIFY_CONTAINS(warningFor({1, 1, 3, 0, -7, 0}), "negative offset");
    }

    void refusesWhatCannotBePlannedOrWritten()
    {
        ModelBuilder huge;
        huge.input({"vast", DataType::Float32, {1 << 30, 1 << 20}});
        VERIFY_CONTAINS(errorOf([&] { analyzeMemory(*huge.build(), 0); }), "'vast' of subgraph 0 is too large");

        const QString copy = folder_.filePath("never.tflite");
        const QString large = chainOf({1 << 30, 1 << 30, 1}).save(folder_.filePath("large.tflite"));
        VERIFY_CONTAINS(runProgram({"memory", large, "--write-plan", copy}).errors, "under 2 GiB");
        const QString loop = countingLoop().save(folder_.filePath("loop.tflite"));
        VERIFY_CONTAINS(runProgram({"memory", loop, "--subgraph", "2", "--write-plan", copy}).errors, "subgraph 2");
        QVERIFY(!QFile::exists(copy));
        QCOMPARE(runProgram({"memory", loop, "--write-plan", loop}).exitCode, 1);
    }

    void commandReportsAndWritesTheTighterPlan()
    {
        const QString model = wastefulChain().save(folder_.filePath("chain.tflite"));
        const QString copy = folder_.filePath("planned.tflite");
        const QString csv = folder_.filePath("plan.csv");
        const QJsonObject before = runProgram({"memory", model, "--json", "--write-plan", copy, "--csv", csv}).json();
        QCOMPARE(before["peak_live_bytes"].toInt(), 96);
        QCOMPARE(before["planned_bytes"].toInt(), 128);
        QCOMPARE(before["tighter_bytes"].toInt(), 96);
        QCOMPARE(before["peak"].toObject()["node"].toInt(), 2);
        VERIFY_CONTAINS(contentsOf(csv), "'=input");
        QCOMPARE(contentsOf(csv).count('\n'), 8);
        VERIFY_CONTAINS(runProgram({"memory", model}).output, "saves 32 bytes");

        const QJsonObject after = runProgram({"memory", copy, "--json"}).json();
        QCOMPARE(after["planned_bytes"].toInt(), 96);
        QCOMPARE(after["tensors"].toArray().size(), 7);
        for (int i = 0; i < 7; ++i) {
            QCOMPARE(after["tensors"][i]["offset"], before["tensors"][i]["tighter_offset"]);
            QVERIFY(after["tensors"][i]["offline"].toBool());
        }
    }

    void commandAnswersABudget()
    {
        const QString model = wastefulChain().save(folder_.filePath("chain.tflite"));
        const QJsonObject sizes = runProgram({"memory", model, "--json"}).json();
        QCOMPARE(sizes["arena_bytes"].toInt(),
                 128 + sizes["scratch_bytes"].toInt() + sizes["persistent_bytes"].toInt());
        QCOMPARE(sizes["flash_bytes"].toInt(), QFile(model).size());
        const int needed = sizes["declare_bytes"].toInt();
        QCOMPARE(runProgram({"memory", model, "--budget", QString::number(needed)}).exitCode, 0);
        const ProgramResult tight = runProgram({"memory", model, "--budget", QString::number(needed - 1)});
        QCOMPARE(tight.exitCode, 4);
        VERIFY_CONTAINS(tight.output, "Does it fit? No");
        QCOMPARE(runProgram({"memory", model, "--budget", "plenty"}).exitCode, 2);
    }

    void writtenCopyComputesTheSame()
    {
        const QString model = sourcePath("resources/samples/shapes_int8.tflite");
        const QString copy = folder_.filePath("shapes.tflite");
        QCOMPARE(runProgram({"memory", model, "--write-plan", copy}).exitCode, 0);
        const QJsonArray outputs = runProgram({"run", model, "--json"}).json()["outputs"].toArray();
        QCOMPARE(outputs.size(), 1);
        QCOMPARE(runProgram({"run", copy, "--json"}).json()["outputs"].toArray(), outputs);
    }

    void estimatesFromShapes()
    {
        ModelBuilder m;
        const int weights = m.constant("w", Tensor::of<float>({2, 2}, {1, 2, 3, 4}));
        int x = m.input({"x", DataType::Float32, {3, 2}});
        for (const Op op : {Op::FullyConnected, Op::Add, Op::FullyConnected}) {
            const int y = m.tensor({"y", DataType::Float32, {3, 2}});
            m.op(op, {x, op == Op::Add ? x : weights}, {y});
            x = y;
        }
        const Profile profile = estimateProfile(*m.build(), 0);
        QCOMPARE(profile.operators.size(), 2U);
        QCOMPARE(profile.operators[0].nodes, 2);
        QCOMPARE(profile.operators[0].macs, 24.0);
        QCOMPARE(profile.total.parameters, 4.0);
        QCOMPARE(profile.total.bytesMoved, 64.0 + 48 + 64);
    }

    void benchWritesTotalsCsvAndNestedTrace()
    {
        const QString csv = folder_.filePath("nodes.csv");
        const QString trace = folder_.filePath("trace.json");
        const QString model = countingLoop().save(folder_.filePath("loop.tflite"));
        const ProgramResult result = runProgram({"bench", model, "--json", "--csv", csv, "--trace", trace});
        std::map<QString, int> calls;
        for (const QJsonValue total : result.json()["operators"].toArray()) {
            calls[total["op"].toString()] = total["calls"].toInt();
        }
        QVERIFY((calls == std::map<QString, int>{{"ADD", 5}, {"LESS", 6}, {"WHILE", 1}}));
        VERIFY_CONTAINS(contentsOf(csv), "2,0,ADD,0,1,60,5,");

        std::map<QString, std::pair<double, double>> spans;
        for (const QJsonValue event : QJsonDocument::fromJson(contentsOf(trace).toUtf8())["traceEvents"].toArray()) {
            spans[event["name"].toString()] = {event["ts"].toDouble(),
                                               event["ts"].toDouble() + event["dur"].toDouble()};
        }
        QVERIFY(spans.at("WHILE").first < spans.at("LESS").first);
        QCOMPARE(spans.at("LESS").second, spans.at("ADD").first);
        QCOMPARE(spans.at("ADD").second, spans.at("WHILE").second);
    }

    void benchGivesUpOnLongLoops()
    {
        const QString model = countingLoop().save(folder_.filePath("loop.tflite"));
        const ProgramResult result = runProgram({"bench", model, "--max-steps", "7"});
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.errors, "after 7 steps: a loop may never end");
    }

    void namesStayTextInExports()
    {
        const QString name = "=a\"b\\c";
        ModelBuilder m;
        m.customOp(name.toStdString(), {m.input(bytesOf(1))}, {m.output(bytesOf(1))});
        const ModelPtr model = m.build();
        const QString path = folder_.filePath("export");
        writeChromeTrace(*model, estimateProfile(*model, 0), path.toStdString());
        QCOMPARE(QJsonDocument::fromJson(contentsOf(path).toUtf8())["traceEvents"][1]["name"].toString(), name);
        writeProfileCsv(*model, estimateProfile(*model, 0), path.toStdString());
        VERIFY_CONTAINS(contentsOf(path), "'=a\"\"b\\c");
    }
};

TENSORSTEP_TEST(MemoryProfileTest)
#include "memory_profile_test.moc"
