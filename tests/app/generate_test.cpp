// The generate command, on models from tests/fixtures/make_language_models.py and the real runtime's answers.

#include "core/analysis/language/generation.h"
#include "core/model/open_model.h"
#include "core/runtime/elements.h"
#include "core/scenario/token_inputs.h"
#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

namespace tensorstep::test {
namespace {

QString fixture(const QString& name)
{
    return sourcePath("tests/data/language/" + name);
}

QJsonObject answers()
{
    QFile file(fixture("answers.json"));
    require(file.open(QIODevice::ReadOnly), "the answers cannot be read");
    return QJsonDocument::fromJson(file.readAll()).object();
}

QString idsOf(const QJsonValue& list)
{
    return QJsonDocument(list.toArray()).toJson(QJsonDocument::Compact);
}

ProgramResult generate(const QString& name, const QStringList& options)
{
    return runProgram(QStringList{"generate", fixture(name), "--json"} + options);
}

/// A decode signature without nodes, whose caches have these shapes.
Model decoderWith(const Shape& keys, const Shape& values)
{
    ModelBuilder m;
    Signature decode{.key = "decode"};
    decode.inputs = {{"tokens", m.input({"a", DataType::Int32, {1, 1}})},
                     {"input_pos", m.input({"b", DataType::Int32, {1}})}};
    decode.outputs = {{"logits", m.output({"c", DataType::Float32, {1, 1, 9}})}};
    for (const auto& [name, shape] : {std::pair("kv_cache_k_0", keys), std::pair("kv_cache_v_0", values)}) {
        decode.inputs.push_back({name, m.input({"in", DataType::Float32, shape})});
        decode.outputs.push_back({name, m.output({"out", DataType::Float32, shape})});
    }
    Model model = *m.build();
    model.signatures = {decode};
    return model;
}

} // namespace

class GenerateTest : public QObject {
    Q_OBJECT

private slots:
    void givesTheRuntimesTokens_data()
    {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QJsonObject>("answer");
        for (const char* name : {"plain", "masked"}) {
            for (const auto answer : answers()[name].toArray()) {
                QTest::addRow("%s, %d", name, static_cast<int>(answer.toObject()["prompt"].toArray().size()))
                    << name + QString(".tflite") << answer.toObject();
            }
        }
    }

    /// Each fills the cache to its last position.
    void givesTheRuntimesTokens()
    {
        QFETCH(const QString, model);
        QFETCH(const QJsonObject, answer);
        QStringList options{"--prompt-ids", idsOf(answer["prompt"])};
        if (answer["prompt"].toArray().size() > 1) {
            options << "--check-prefill";
        }
        const ProgramResult result = generate(model, options);
        QVERIFY2(result.exitCode == 0, qPrintable(result.errors + result.output));
        QCOMPARE(idsOf(result.json()["tokens"]), idsOf(answer["tokens"]));
        QCOMPARE(idsOf(result.json()["prompt"]), idsOf(answer["prompt"]));
        QVERIFY(!result.json().contains("text"));
    }

    void padsOnlyWhereItFitsTheCache()
    {
        const ModelPtr model = openModel(fixture("plain.tflite").toStdString());
        const LanguageModel language(*model);
        const auto callsFor = [&](size_t length) {
            QStringList keys;
            for (const Invocation& call : generationScenario({model}, language, TokenIds(length, 5), 1).invocations) {
                keys << asQString(std::ranges::find(model->signatures, call.subgraph, &Signature::subgraph)->key);
            }
            return keys.join(' ');
        };
        QCOMPARE(callsFor(1), "decode");
        QCOMPARE(callsFor(4), "prefill_3 decode");
        QCOMPARE(callsFor(5), "prefill_8 decode");
        QCOMPARE(callsFor(10), "prefill_8 prefill_3 decode");
        QCOMPARE(callsFor(14), "prefill_8 prefill_3 prefill_3 decode");
        const ModelPtr masked = openModel(fixture("masked.tflite").toStdString());
        // Two chunks of 5, and no room for a third in 14 positions.
        QCOMPARE(generationScenario({masked}, LanguageModel(*masked), TokenIds(13, 5), 1).invocations.size(), 5U);
    }

    void findsThePositionAxisByLayout()
    {
        const auto axesOf = [](const Shape& keys, const Shape& values) {
            const LanguageModel language(decoderWith(keys, values));
            return std::vector<int64_t>{language.caches[0].axis, language.caches[1].axis, language.capacity};
        };
        QCOMPARE(axesOf({1, 32, 4, 64}, {1, 32, 4, 64}), (std::vector<int64_t>{1, 1, 32}));
        QCOMPARE(axesOf({1, 4, 32, 64}, {1, 4, 32, 64}), (std::vector<int64_t>{2, 2, 32}));
        QCOMPARE(axesOf({1, 4, 32, 64}, {1, 4, 64, 32}), (std::vector<int64_t>{2, 3, 32}));
    }

    void refusesAnInputThatItCannotFill()
    {
        Model model = decoderWith({1, 8, 2, 4}, {1, 8, 2, 4});
        model.signatures[0].inputs.back().name = "pixel_values";
        VERIFY_CONTAINS(errorOf([&] { return LanguageModel(model); }),
                        "the input 'pixel_values' of the signature 'decode'");
        model.signatures[0].inputs[0].name = "embeddings";
        VERIFY_CONTAINS(errorOf([&] { return LanguageModel(model); }), "takes embeddings");
    }

    void aBooleanMaskIsTrueWhereItShows()
    {
        ModelBuilder m;
        const int mask = m.input({"mask", DataType::Bool, {2, 6}});
        const InputSource source{.kind = InputSource::Kind::CausalMask, .start = 1};
        QCOMPARE(integersOf(tokenInput(*m.build(), {0, mask}, {2, 6}, source, 1, {}).value),
                 (std::vector<int64_t>{1, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 0}));
        QCOMPARE(inputSourceFromFields(toFields(source)), source);
    }

    void tiesGoToTheLowerIdAndNanComesLast()
    {
        QCOMPARE(highestOf({std::nan(""), 2, 5, 5}, 9), (std::vector<int64_t>{2, 3, 1, 0}));
    }

    void usesTheBundlesTokenizer()
    {
        const QJsonObject answer = answers()["bundles"].toObject();
        const QStringList prompt{"--prompt", answer["sentence"].toString()};
        for (const char* name : {"plain.task", "plain.litertlm"}) {
            const QJsonObject result = generate(name, prompt).json();
            for (const char* key : {"prompt", "tokens", "text"}) {
                QCOMPARE(result[key], answer[key]);
            }
            QCOMPARE(result["status"], "finished");
            QCOMPARE(result["stop_token"], true);
            QCOMPARE(generate(name, prompt + QStringList{"--no-stop"}).json()["tokens"], answer["unstopped"]);
        }
        const QString stop = QString::number(answer["tokens"].toArray().last().toInt());
        const QStringList given{"--tokenizer", fixture("tokenizer.model"), "--start-token", "<s>", "--stop-token",
                                stop};
        QCOMPARE(generate("plain.tflite", prompt + given).json()["text"], answer["text"]);
        VERIFY_CONTAINS(runProgram(QStringList{"generate", fixture("plain.task")} + prompt).output,
                        "Text: " + answer["text"].toString());
    }

    void listsCandidatesWhoseProbabilitiesAddUp()
    {
        const QJsonObject result =
            generate("plain.tflite", {"--prompt-ids", "1,2,3", "--tokens", "2", "--top", "40"}).json();
        const QJsonObject step = result["steps"].toArray().at(1).toObject();
        QCOMPARE(step["invocation"], 2);
        QCOMPARE(step["position"], 4);
        double total = 0;
        for (const auto candidate : step["candidates"].toArray()) {
            total += candidate.toObject()["probability"].toDouble();
        }
        QVERIFY(std::abs(total - 1) < 1e-5);
        QCOMPARE(step["candidates"].toArray().at(0)["token"], result["tokens"].toArray().at(1));
    }

    void stopsAsRunDoes()
    {
        const ProgramResult result =
            generate("plain.tflite", {"--prompt-ids", "1,2,3", "--until-invocation", "3", "--until", "4"});
        QCOMPARE(result.exitCode, 4);
        const QJsonObject json = result.json();
        QCOMPARE(json["stopped_at"]["invocation"], 3);
        QCOMPARE(json["stopped_at"]["node"], 4);
        QCOMPARE(json["tokens"].toArray().size(), 2);
    }

    void namesWhereAFaultyPrefillFirstDiffers()
    {
        // The fault shows only in a chunk that does not start at 0.
        QCOMPARE(generate("faulty.tflite", {"--prompt-ids", "1,2,3,4,5", "--check-prefill"}).exitCode, 0);
        const ProgramResult result =
            generate("faulty.tflite", {"--prompt-ids", "1,2,3,4,5,6,7,8,9,10,11", "--check-prefill"});
        QCOMPARE(result.exitCode, 4);
        VERIFY_CONTAINS(result.output,
                        "'prefill_4' differs from decoding token by token, first in 'kv_cache_k_1' at position 8");
        QCOMPARE(result.json().value("prefill_check")["mismatch"]["invocation"], 1);
        // This prompt goes through prefill_8 alone.
        const QJsonValue unused = generate("faulty.tflite", {"--prompt-ids", "1,2,3,4,5,6,7", "--check-prefill"})
                                      .json()
                                      .value("prefill_check")["mismatch"];
        QCOMPARE(unused["position"], 4);
        QVERIFY(unused["invocation"].isNull());
    }

    void explainsWhatDoesNotFit_data()
    {
        QTest::addColumn<QStringList>("options");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("message");
        QTest::newRow("no prompt") << QStringList() << 2 << "give a prompt";
        QTest::newRow("two prompts") << QStringList{"--prompt", "a", "--prompt-ids", "1"} << 2 << "not both";
        QTest::newRow("no ids") << QStringList{"--prompt-ids", "1,-2"} << 2 << "takes token ids";
        QTest::newRow("vocabulary")
            << QStringList{"--prompt-ids", "1,40"} << 2
            << "token 40 at position 1 of the prompt is outside the model's vocabulary of ids 0 to 39";
        QTest::newRow("tokens") << QStringList{"--prompt-ids", "1,2,3", "--tokens", "13"} << 2
                                << "room to generate 12, not 13";
        QTest::newRow("long prompt") << QStringList{"--prompt-ids", QString("1 ").repeated(15)} << 2
                                     << "the prompt has 15 tokens, but the cache holds 14 positions";
        QTest::newRow("no tokenizer") << QStringList{"--prompt", "a"} << 1 << "it holds no tokenizer";
        QTest::newRow("other file") << QStringList{"--prompt", "a", "--tokenizer", fixture("answers.json")} << 1
                                    << "answers.json: it is not a SentencePiece model";
    }

    void explainsWhatDoesNotFit()
    {
        QFETCH(const QStringList, options);
        QFETCH(const QString, message);
        const ProgramResult result = generate("plain.tflite", options);
        QTEST(result.exitCode, "exitCode");
        VERIFY_CONTAINS(result.errors, message);
    }

    void refusesOtherModels()
    {
        const ProgramResult result =
            runProgram({"generate", sourcePath("resources/samples/shapes_int8.tflite"), "--prompt-ids", "1"});
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.errors, "shapes_int8.tflite: it is not a language model");
    }
};

} // namespace tensorstep::test

TENSORSTEP_TEST(tensorstep::test::GenerateTest)
#include "generate_test.moc"
