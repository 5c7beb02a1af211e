// The Generate panel, on models from tests/fixtures/make_language_models.py and the real runtime's answers.

#include "core/analysis/language/language_model.h"
#include "core/runtime/elements.h"
#include "tests/support/suite.h"
#include "tests/ui_support/window_fixture.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/panel/panel.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QSpinBox>
#include <QTreeView>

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

QString spaced(const QJsonValue& ids)
{
    return ids.toVariant().toStringList().join(' ');
}

void generate(const WindowFixture& w, const QString& prompt, int count)
{
    w.panel("generate");
    w.find<QSpinBox>("generateCount").setValue(count);
    w.find<QLineEdit>("generatePrompt").setText(prompt);
    QTest::keyClick(&w.find<QLineEdit>("generatePrompt"), Qt::Key_Return);
    w.settle();
}

QString shownTokens(const WindowFixture& w)
{
    const QAbstractItemModel& model = *w.find<QListView>("generateTokens").model();
    QStringList titles;
    for (int row = 0; row < model.rowCount(); ++row) {
        titles << rowText(model, row);
    }
    return titles.join(' ');
}

void clickToken(const WindowFixture& w, int position)
{
    auto& view = w.find<QListView>("generateTokens");
    const QModelIndex index = view.model()->index(position, 0);
    view.scrollTo(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
    w.settle();
}

} // namespace

class GeneratePanelTest : public QObject {
    Q_OBJECT

private slots:
    void aClickOnATokenGoesToItsInvocation()
    {
        const QJsonObject answer = answers()["masked"].toArray().at(5).toObject();
        const QJsonArray tokens = answer["tokens"].toArray();
        WindowFixture w;
        w.open(fixture("masked.tflite"));
        QVERIFY(!w.find<ui::Panel>("generate").isOnScreen());
        auto& overview = w.find<ui::DetailsView>("inspectorText");
        overview.follow(overview.document()->find("Generate from a prompt").charFormat().anchorHref());
        w.settle();
        QVERIFY(w.find<ui::Panel>("generate").isOnScreen());
        QVERIFY(qobject_cast<QLineEdit*>(w.window().focusWidget()));
        generate(w, spaced(answer["prompt"]), 6);
        const QString all = spaced(answer["prompt"]) + ' ' + spaced(tokens);
        QCOMPARE(shownTokens(w), all);

        // Two prefills take eight tokens of the nine, so invocation 2 chooses the first.
        const LanguageModel language(*w.session().model());
        clickToken(w, 9 + 3);
        QCOMPARE(w.snapshot().invocation, 5);
        QCOMPARE(w.selection().tensor(), language.logits);
        const auto inputOf = [&](int tensor) {
            return integerAt(w.snapshot().execution.slot({language.decode.subgraph, tensor}).value, 0);
        };
        QCOMPARE(inputOf(language.decode.tokens), tokens[2].toInt());
        QCOMPARE(inputOf(language.decode.positions), 11);
        QVERIFY(rowText(*w.find<QTreeView>("generateCandidates").model(), 0)
                    .startsWith(QString("%1 | ").arg(tokens[3].toInt())));

        // Invoking again by hand after the last goes on with the next position.
        generate(w, spaced(answer["prompt"]), 3);
        clickToken(w, 9 + 2);
        w.session().invokeAgain();
        w.settle();
        QCOMPARE(inputOf(language.decode.positions), 11);

        clickToken(w, 6);
        QCOMPARE(w.snapshot().invocation, 1);
        w.session().stepBack();
        w.session().goTo({0});
        w.settle();
        QCOMPARE(w.find<QListView>("generateTokens").currentIndex().row(), 0);

        generate(w, spaced(answer["prompt"]), 6);
        w.restartApplication();
        w.open(fixture("masked.tflite"));
        w.panel("generate");
        QCOMPARE(shownTokens(w), all);
        QCOMPARE(w.find<QLineEdit>("generatePrompt").text(), spaced(answer["prompt"]));
    }

    void takesTextWithATokenizer()
    {
        const QJsonObject answer = answers()["bundles"].toObject();
        WindowFixture w;
        w.open(fixture("plain.litertlm"));
        generate(w, answer["sentence"].toString(), 8);
        QVERIFY(shownTokens(w).startsWith("<s> ▁the ▁cat"));
        QCOMPARE(w.find<QLabel>("generateText").text(), "“" + answer["text"].toString() + "” (ended by a stop token)");

        w.open(fixture("plain.tflite"));
        generate(w, "the cat", 2);
        VERIFY_CONTAINS(w.message(), "not a list of token ids");
        w.find<QLineEdit>("generatePrompt").clear();
        w.chooseFileWhenAsked(fixture("tokenizer.model"));
        w.trigger("chooseTokenizer");
        generate(w, "the cat", 20);
        VERIFY_CONTAINS(w.message(), "room to generate 13, not 20");
        generate(w, "the cat", 2);
        QVERIFY(shownTokens(w).startsWith("▁the ▁cat"));
    }

    void theCheckGoesToTheFaultyCache()
    {
        WindowFixture w;
        w.open(fixture("faulty.tflite"));
        generate(w, "1 2 3 4 5 6 7 8 9 10 11", 2);
        w.trigger("checkPrefill");
        VERIFY_CONTAINS(w.find<QLabel>("generateVerdict").text(), "first in 'kv_cache_k_1' at position 8");
        QCOMPARE(w.snapshot().invocation, 1);
        const int subgraph = w.snapshot().entry;
        QCOMPARE(w.selection().tensor(),
                 (TensorId{subgraph, findOutput(*w.session().model(), subgraph, "kv_cache_k_1").value_or(-1)}));
    }

    void staysAwayFromOtherModels()
    {
        WindowFixture w;
        w.openSample("shapes_int8.tflite");
        QVERIFY(!w.find<ui::Panel>("generate").isOnScreen());
        QVERIFY(!w.action("startGenerating").isEnabled());
        VERIFY_CONTAINS(w.panel("generate").hint(), "Open a language model");
    }
};

} // namespace tensorstep::test

TENSORSTEP_TEST(tensorstep::test::GeneratePanelTest)
#include "generate_panel_test.moc"
