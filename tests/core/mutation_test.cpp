// Feeds every fuzz target its seeds, and then the same damaged copies of them on every run.
// Then repeats what fuzzing has found.

#include "core/analysis/explain/explain.h"
#include "core/debug/debugger.h"
#include "core/io/input_source.h"
#include "tests/fuzz/targets.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

using namespace tensorstep;

namespace {

using Bytes = std::vector<uint8_t>;

Bytes mutated(Bytes bytes, const fuzz::Target& target, std::mt19937_64& random)
{
    const auto from = static_cast<int64_t>(random() % bytes.size());
    const auto to = std::min(from + 1 + static_cast<int64_t>(random() % 8), std::ssize(bytes));
    const Bytes piece(bytes.begin() + from, bytes.begin() + to);
    switch (random() % (target.mutateInPlace != nullptr ? 32 : 5)) {
    case 0: bytes.resize(from); break;
    case 1: bytes.erase(bytes.begin() + from, bytes.begin() + to); break;
    case 2:
        bytes.insert(bytes.begin() + static_cast<int64_t>(random() % bytes.size()), piece.begin(), piece.end());
        break;
    default: (target.mutateInPlace != nullptr ? target.mutateInPlace : fuzz::mutateNumbers)(bytes, random);
    }
    return bytes;
}

} // namespace

class MutationTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;

    std::vector<Bytes> seedsOf(const QString& target) const
    {
        std::vector<Bytes> seeds;
        for (const QFileInfo& entry : QDir(folder_.filePath(target)).entryInfoList(QDir::Files)) {
            if (QFile file(entry.filePath()); file.open(QIODevice::ReadOnly)) {
                const QByteArray content = file.readAll();
                seeds.emplace_back(content.begin(), content.end());
            }
        }
        return seeds;
    }

private slots:
    void initTestCase()
    {
        const QString script = test::sourcePath("tests/fuzz/make_seeds.py");
        QCOMPARE(QProcess::execute("/usr/bin/python3", {script, folder_.path()}), 0);
    }

    void refusesOrSurvivesDamage_data()
    {
        QTest::addColumn<size_t>("index");
        for (size_t index = 0; index < fuzz::targets().size(); ++index) {
            QTest::newRow(std::string(fuzz::targets()[index].name).c_str()) << index;
        }
    }

    void refusesOrSurvivesDamage()
    {
        QFETCH(const size_t, index);
        const fuzz::Target& target = fuzz::targets()[index];
        const std::vector<Bytes> seeds = seedsOf(QTest::currentDataTag());
        const auto accepts = [&](const Bytes& bytes) { return fuzz::succeeds([&] { target.read(bytes); }); };
        // Seeds that are refused as they stand would test little.
        QVERIFY(std::ranges::count_if(seeds, accepts) > std::ssize(seeds) / 2);

        const size_t rounds = std::max<size_t>(3000, 15 * seeds.size());
        std::mt19937_64 random(index);
        size_t accepted = 0;
        for (size_t round = 0; round < rounds; ++round) {
            const Bytes bytes = mutated(seeds[round % seeds.size()], target, random);
            try {
                accepted += accepts(bytes) ? 1 : 0;
            } catch (const std::exception& fault) {
                QFAIL(fmt::format("round {}, seed {}: {}", round, round % seeds.size(), fault.what()).c_str());
            }
        }
        QVERIFY(accepted > 0);
        QVERIFY(accepted < rounds);
    }

    void explainsNoNodeThatHasNotRun()
    {
        test::ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {2}});
        m.op(Op::Ceil, {-1}, {x});
        Debugger debugger(test::loadedOn(m.build(), {Tensor::zeros(DataType::Float32, {2})}));
        debugger.run();
        const auto read = [&](TensorId id) { return debugger.value(id); };
        QVERIFY(explainValue(debugger.model(), debugger.execution(), read, {{0, x}}).status ==
                Derivation::Status::Source);
    }

    void refusesHugeCountsThatCostTheFileNothing()
    {
        test::ModelBuilder m;
        const int x = m.input({"x", DataType::Float32, {0}});
        const int indices = m.input({"indices", DataType::Int32, {2'000'000'000, 0}});
        const int words = m.tensor({"words", DataType::String, {200'000'000}});
        m.op(Op::GatherNd, {x, indices}, {m.output({"y", DataType::Float32, {}})});
        Debugger debugger(test::loadedOn(m.build(), {}, {.seed = 1}));
        VERIFY_CONTAINS(QString::fromStdString(debugger.run().message), "2000000000 indices are over the limit");
        VERIFY_CONTAINS(test::errorOf([&] { prepareInput(debugger.model(), {0, words}, {}, 1, {}); }),
                        "200000000 random strings are over the limit");
    }
};

TENSORSTEP_TEST(MutationTest)
#include "mutation_test.moc"
