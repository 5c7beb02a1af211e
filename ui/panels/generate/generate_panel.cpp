#include "ui/panels/generate/generate_panel.h"

#include "core/base/text.h"
#include "core/scenario/player.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSpinBox>
#include <QToolBar>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

enum PromptForm : uint8_t { TextPrompt, IdsPrompt };
constexpr int kUsualTokenCount = 32;
constexpr int kShownCandidates = 10;

QLabel* makeFootnote(const QString& id, const QString& name)
{
    QLabel* label = makePlainLabel();
    nameControl(label, id, name);
    label->setWordWrap(true);
    label->setMargin(3);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->hide();
    return label;
}

void setFootnote(QLabel& label, const QString& text)
{
    label.setText(text);
    label.setVisible(!text.isEmpty());
}

} // namespace

/// Written by the job, and read by the panel while that runs.
struct GeneratePanel::Progress {
    /// Plays the scenario apart from the debugger, up to a stop token.
    void fill(const LoadedScenario& scenario, TensorId logits, const std::vector<TokenIds>& stops,
              const CancelFlag& cancel)
    {
        Player player(scenario);
        const auto record = [&] {
            if (player.invocation() >= generation.firstChoice()) {
                const std::scoped_lock lock(mutex);
                transcript.add(player.model(), logits, player.interpreter().value(logits), kShownCandidates);
            }
        };
        const auto isDone = [&] { return transcript.endsWithOneOf(stops); };
        if (const std::optional<Fault> fault = player.play({.finished = record, .isDone = isDone}, cancel)) {
            const std::scoped_lock lock(mutex);
            failure = fault->message;
        }
    }

    Generation generation;
    std::mutex mutex;
    Transcript transcript;
    std::string failure;
};

GeneratePanel::GeneratePanel(Session& session)
    : Panel(session, "generate", tr("Generate")),
      form_(new QComboBox),
      prompt_(new QLineEdit),
      count_(new QSpinBox),
      tokens_(new TokenView),
      text_(makeFootnote("generateText", tr("Generated text"))),
      verdict_(makeFootnote("generateVerdict", tr("Result of the prefill check")))
{
    makeControls();
    body().addWidget(tokens_, 1);
    body().addWidget(text_);
    body().addWidget(verdict_);

    connect(tokens_, &TokenView::invocationChosen, this, &GeneratePanel::goToInvocation);
    connect(&session, &Session::panelRequested, this, [this](const QString& id) {
        if (id == objectName()) {
            prompt_->setFocus();
        }
    });
    poll_.setInterval(100);
    connect(&poll_, &QTimer::timeout, this, &GeneratePanel::showProgress);
    for (Job* job : {&loading_, &generating_, &checking_}) {
        connect(job, &Job::failed, &session, &Session::reportError);
    }
    connect(&checking_, &Job::failed, verdict_, &QWidget::hide);
    connect(&loading_, &Job::failed, this, [this] {
        if (!std::exchange(tokenizerPath_, {}).isEmpty()) {
            loadTokenizer({});
        }
    });
    refreshOn(session, &Session::snapshotChanged);
}

void GeneratePanel::makeControls()
{
    nameControl(form_, "generateForm", tr("Form of the prompt"),
                tr("Text needs a tokenizer, and gets the start token in front"));
    form_->addItems({tr("Text"), tr("Ids")});
    nameControl(prompt_, "generatePrompt", tr("Prompt"), tr("What the model continues; Enter generates"));
    prompt_->setMaxLength(std::numeric_limits<int>::max());
    prompt_->setMinimumWidth(60);
    prompt_->setPlaceholderText(tr("Prompt"));
    connect(prompt_, &QLineEdit::returnPressed, this, &GeneratePanel::generate);
    connect(form_, &QComboBox::currentIndexChanged, this, [this](int form) {
        prompt_->setPlaceholderText(form == IdsPrompt ? tr("Prompt, as in 3, 14, 15") : tr("Prompt"));
    });
    nameControl(count_, "generateCount", tr("Number of tokens"), tr("How many tokens to generate, at most"));
    count_->setRange(1, 99'999);
    count_->setSuffix(tr(" tokens"));
    actions_ = {
        makeAction(this,
                   {"startGenerating", tr("Generate"), tr("Prefill the prompt, and decode greedily"),
                    icon("run", &Theme::done)},
                   [this] { generate(); }),
        makeAction(this,
                   {"checkPrefill", tr("Check Prefill"),
                    tr("Check that prefill leaves the same cache as decoding the prompt token by token")},
                   [this] { check(); }),
        makeAction(this, {"chooseTokenizer", tr("Tokenizer…"), tr("Use a SentencePiece model from a file")}, [this] {
            const QString path = askOpenPath(this, tr("Choose a Tokenizer"),
                                             tr("SentencePiece models (*.model *.spm *.spiece);;All files (*)"));
            if (!path.isEmpty()) {
                loadTokenizer(path);
            }
        })};

    QToolBar* first = makeControlBar(this);
    first->addWidget(form_);
    first->addWidget(prompt_);
    QToolBar* second = makeControlBar(this);
    second->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    second->addWidget(count_);
    second->addActions(actions_);
    body().addWidget(first);
    body().addWidget(second);
    for (QAction* action : actions_) {
        action->setEnabled(false);
    }
}

void GeneratePanel::addActions(const Menus& menus)
{
    menus.analyze->addMenu(tr("Language Model"))->addActions(actions_);
}

QJsonObject GeneratePanel::saveState() const
{
    if (prompt_->text().isEmpty() && tokenizerPath_.isEmpty()) {
        return {};
    }
    return {{"prompt", prompt_->text()},
            {"ids", form_->currentIndex() == IdsPrompt},
            {"tokens", count_->value()},
            {"tokenizer", tokenizerPath_}};
}

void GeneratePanel::restoreState(const QJsonObject& state)
{
    prompt_->setText(state["prompt"].toString());
    form_->setCurrentIndex(state["ids"].toBool() ? IdsPrompt : TextPrompt);
    count_->setValue(state["tokens"].toInt(count_->value()));
    if (const QString path = state["tokenizer"].toString(); !path.isEmpty()) {
        loadTokenizer(path);
    }
}

void GeneratePanel::forgetModel()
{
    for (Job* job : {&loading_, &generating_, &checking_}) {
        job->cancel();
    }
    poll_.stop();
    language_.reset();
    tokenizer_.reset();
    tokenizerPath_.clear();
    transcribed_.reset();
    progress_.reset();
    prompt_->clear();
    count_->setValue(kUsualTokenCount);
    tokens_->setTokens({}, {}, {});
    setFootnote(*verdict_, {});
    const bool fits = session().model() && LanguageModel::resembles(*session().model());
    for (QAction* action : actions_) {
        action->setEnabled(fits);
    }
    if (fits) {
        loadTokenizer({});
    }
}

void GeneratePanel::loadTokenizer(const QString& path)
{
    tokenizerPath_ = path;
    loading_.start(
        [model = session().model(), file = toPath(path)](const CancelFlag&) { return Tokenizer(*model, file); },
        [this](Tokenizer tokenizer) {
            for (const std::string& warning : tokenizer.warnings) {
                session().reportNotice(toMessage(warning));
            }
            if (prompt_->text().isEmpty()) {
                form_->setCurrentIndex(tokenizer.hasText() ? TextPrompt : IdsPrompt);
            }
            tokenizer_ = std::move(tokenizer);
            transcribed_.reset();
            invalidate();
        });
}

void GeneratePanel::refresh()
{
    if (!LanguageModel::resembles(*session().model())) {
        showHint(tr("Open a language model, with the signatures prefill and decode, to generate tokens here."));
        return;
    }
    if (!language_) {
        const LanguageModel& language = language_.emplace(*session().model());
        if (prompt_->text().isEmpty()) {
            count_->setValue(static_cast<int>(std::min<int64_t>(kUsualTokenCount, language.capacity / 2)));
        }
    }
    if (tokenizer_ && std::exchange(transcribed_, session().loaded()) != session().loaded()) {
        transcribe(*language_, *tokenizer_);
    }
    tokens_->followInvocation(session().snapshot()->invocation);
}

TokenIds GeneratePanel::typedPrompt() const
{
    const std::string text = prompt_->text().toStdString();
    if (form_->currentIndex() == TextPrompt) {
        if (!tokenizer_ || !tokenizer_->hasText()) {
            fail("a prompt of text needs a SentencePiece tokenizer: choose one with Tokenizer…, or switch to Ids");
        }
        return tokenizer_->encodePrompt(text);
    }
    const std::optional<TokenIds> ids = parseTokenIds(text);
    if (!ids) {
        fail("{} is not a list of token ids, such as 3, 14, 15", quotedName(text));
    }
    return *ids;
}

void GeneratePanel::withLanguage(const std::function<void(const LanguageModel&)>& action)
{
    session().showPanel(objectName());
    session().attempt([&] { action(language_ ? *language_ : language_.emplace(*session().model())); });
}

void GeneratePanel::generate()
{
    withLanguage([this](const LanguageModel& language) {
        const Scenario planned = generationScenario(session().scenario(), language, typedPrompt(), count_->value());
        checking_.cancel();
        setFootnote(*verdict_, {});
        // From a later invocation, the debugger would run the new prompt up to there.
        session().restart();
        session().changeScenario([planned](Scenario& scenario) { scenario = planned; });
    });
}

void GeneratePanel::transcribe(const LanguageModel& language, const Tokenizer& tokenizer)
{
    const std::optional<Generation> generation = Generation::of(session().scenario(), language);
    generating_.cancel();
    progress_.reset();
    if (generation) {
        progress_ = std::make_shared<Progress>();
        progress_->generation = *generation;
        generating_.start(
            [progress = progress_, scenario = session().loaded(), logits = language.logits,
             stops = tokenizer.stops](const CancelFlag& cancel) {
                progress->fill(scenario, logits, stops, cancel);
                return true;
            },
            [this](bool) { showProgress(); });
        poll_.start();
    }
    showProgress();
}

void GeneratePanel::showProgress()
{
    if (!generating_.isRunning()) {
        poll_.stop();
    }
    if (!progress_ || !tokenizer_) {
        tokens_->setTokens({}, {}, {});
        setFootnote(*text_, tr("Type a prompt and press Enter. Then click a token to go to its invocation."));
        return;
    }
    const std::scoped_lock lock(progress_->mutex);
    const Transcript& transcript = progress_->transcript;
    tokens_->setTokens(progress_->generation, transcript, tokenizer_);
    tokens_->followInvocation(session().snapshot()->invocation);
    QStringList lines;
    if (generating_.isRunning()) {
        lines << tr("Generating token %1 of %2…").arg(transcript.tokens.size() + 1).arg(progress_->generation.count);
    } else if (tokenizer_->hasText()) {
        constexpr int kLongestText = 300;
        const QString text = toText(tokenizer_->decode(transcript.tokens));
        lines << "“" + (text.size() > kLongestText ? text.left(kLongestText) + "…" : text) + "”" +
                     (transcript.endsWithOneOf(tokenizer_->stops) ? tr(" (ended by a stop token)") : QString());
    }
    if (const std::optional<int64_t> choice = transcript.firstNonFinite()) {
        lines << tr("The logits of invocation %1 are not finite.").arg(progress_->generation.firstChoice() + *choice);
    }
    if (!progress_->failure.empty()) {
        lines << tr("The run stops early: ") + toMessage(progress_->failure);
    }
    setFootnote(*text_, lines.join('\n'));
}

void GeneratePanel::goToInvocation(int64_t invocation, bool isChoice)
{
    session().goTo({invocation, std::numeric_limits<int64_t>::max()}, isChoice);
    // A tensor of decode that the user has picked stays, so that they can follow it from token to token.
    const Place& place = session().selection().place();
    if (isChoice && language_ && (place.node || !place.tensor || place.subgraph != language_->logits.subgraph)) {
        session().selection().selectTensor(language_->logits);
    }
}

void GeneratePanel::check()
{
    withLanguage([this](const LanguageModel& language) {
        const TokenIds prompt = typedPrompt();
        checking_.start([scenario = session().loaded(), language, prompt](
                            const CancelFlag& cancel) { return checkPrefill(scenario, language, prompt, {}, cancel); },
                        [this, prompt](const PrefillCheck& result) {
                            setFootnote(*verdict_, (result.mismatch ? tr("Check failed: ") : tr("Check passed: ")) +
                                                       toMessage(result.message()) + '.');
                            if (result.mismatch) {
                                showMismatch(*result.mismatch, prompt);
                            }
                        });
        setFootnote(*verdict_, tr("Checking prefill…"));
    });
}

void GeneratePanel::showMismatch(const PrefillCheck::Mismatch& mismatch, const TokenIds& prompt)
{
    if (mismatch.invocation && progress_ && progress_->generation.prompt == prompt) {
        session().goTo({*mismatch.invocation, std::numeric_limits<int64_t>::max()}, true);
    }
    if (mismatch.tensor) {
        session().selection().selectTensor(*mismatch.tensor);
    }
}

} // namespace tensorstep::ui
