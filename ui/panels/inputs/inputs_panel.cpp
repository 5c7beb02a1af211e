#include "ui/panels/inputs/inputs_panel.h"

#include "core/base/list_text.h"
#include "core/scenario/feeds.h"
#include "ui/framework/media/image_decoder.h"
#include "ui/framework/tensor_display/input_preview.h"
#include "ui/framework/tensor_display/picture_view.h"
#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/inputs/input_list.h"
#include "ui/panels/inputs/source_form.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

constexpr int kPreviewHeight = 92;

QLabel* makeNote(const QString& id, const QString& name)
{
    QLabel* label = makePlainLabel();
    nameControl(label, id, name);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // A long name or path must not widen the panel.
    label->setMinimumWidth(1);
    label->hide();
    return label;
}

void setNote(QLabel& label, const QString& text)
{
    label.setText(text);
    label.setVisible(!text.isEmpty());
}

} // namespace

InputsPanel::InputsPanel(Session& session)
    : Panel(session, "inputs", tr("Inputs")),
      entry_(makeNarrowChoice("inputSignature", tr("Signature"), tr("The signature that runs"))),
      list_(new InputList(session,
                          [this](int position) {
                              if (std::exchange(position_, position) != position) {
                                  invalidate();
                              }
                          })),
      picture_(new PictureView),
      histogram_(new Plot),
      problem_(makeNote("inputProblem", tr("Problem"))),
      summary_(makeNote("inputSummary", tr("Summary"))),
      notices_(makeNote("inputNotices", tr("Conversions"))),
      noInputs_(makeNote("inputNone", tr("No inputs"))),
      form_(new SourceForm(makePreview()))
{
    makeSequenceControls();
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins(8, 6, 8, 6);
    column->setSpacing(4);
    for (QWidget* part :
         std::initializer_list<QWidget*>{entry_, list_, stateOffer_, feedState_, form_, noInputs_, repeat_}) {
        column->addWidget(part);
    }
    column->addStretch(1);
    notices_->setForegroundRole(QPalette::PlaceholderText);
    noInputs_->setForegroundRole(QPalette::PlaceholderText);
    auto* scroller = new QScrollArea;
    scroller->setAccessibleName(windowTitle());
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(page);
    scroller->setBackgroundRole(QPalette::Base);
    body().addWidget(scroller);

    connect(entry_, &QComboBox::activated, this, [this](int index) {
        this->session().setEntry(entries_[index]);
        this->session().selection().showSubgraph(entries_[index]);
    });
    connect(form_, &SourceForm::edited, this, &InputsPanel::tryFormSource);
    connect(form_, &SourceForm::rejected, this, &InputsPanel::showProblem);
    connect(form_, &SourceForm::seedEdited, this, [this](uint64_t seed) {
        EngineOptions options = this->session().engine();
        options.seed = seed;
        this->session().setEngine(options);
    });
    connect(&trial_, &Job::failed, this, &InputsPanel::showProblem);
    connect(&previewing_, &Job::failed, this, &InputsPanel::showProblem);
    connect(&session.selection(), &Selection::changed, this, &InputsPanel::followSelection);
    refreshOn(session, &Session::inputsChanged);
    refreshOn(session, &Session::scenarioChanged);
}

void InputsPanel::makeSequenceControls()
{
    stateOffer_ = makeNote("inputStateOffer", tr("State"));
    feedState_ = new QPushButton(tr("Carry State Over"));
    nameControl(feedState_, "inputFeedState", feedState_->text(),
                tr("Give these inputs the outputs of the invocation before, and zeros at first"));
    connect(feedState_, &QPushButton::clicked, this, [this] {
        const int subgraph = session().entry();
        session().setInputSources(subgraph,
                                  withLikelyFeeds(*session().model(), subgraph, session().inputSources(subgraph)));
    });
    repeat_ = new QSpinBox;
    nameControl(repeat_, "inputRepeat", tr("Repetitions"),
                tr("How many times to invoke it, or to play its stream, keeping the state"));
    repeat_->setRange(1, std::numeric_limits<int>::max());
    repeat_->setPrefix(tr("Run "));
    repeat_->setSuffix(tr(" ×"));
    repeat_->setKeyboardTracking(false);
    connect(repeat_, &QSpinBox::valueChanged, this, [this](int count) {
        session().changeScenario([count, item = session().loaded().itemOf(session().snapshot()->invocation)](
                                     Scenario& scenario) { scenario.invocations.at(item).repeat = count; });
    });
}

void InputsPanel::showSequenceControls()
{
    constexpr size_t kMostNamed = 3;
    const Model& model = *session().model();
    const Invocation& invocation = session().loaded().at(session().snapshot()->invocation);
    const std::vector<LikelyFeed> feeds = likelyFeeds(model, invocation.subgraph, invocation.inputs);
    const std::string pairs = shortListText(feeds, kMostNamed, [&](const LikelyFeed& feed) {
        return feedKeyOf(model, {invocation.subgraph, feed.output}) + " → " +
               portTitle(model, {invocation.subgraph, feed.input}).toStdString();
    });
    setNote(*stateOffer_,
            feeds.empty() ? QString() : tr("This looks like state, and is random now: %1").arg(toText(pairs)));
    feedState_->setVisible(!feeds.empty());
    const QSignalBlocker quiet(repeat_);
    repeat_->setValue(static_cast<int>(std::min<int64_t>(invocation.repeat, repeat_->maximum())));
}

QWidget* InputsPanel::makePreview()
{
    nameControl(picture_, "inputPicture", tr("Input image"), tr("The input as the model sees it"));
    picture_->setFixedSize(kPreviewHeight, kPreviewHeight);
    offerChart(histogram_);
    nameControl(histogram_, "inputHistogram", tr("Input histogram"),
                tr("Percent of the real values; dashed lines mark the ends of what the input can hold"));
    histogram_->setFixedHeight(kPreviewHeight);
    auto* views = new QHBoxLayout;
    views->addWidget(picture_);
    views->addWidget(histogram_, 1);
    auto* preview = new QWidget;
    auto* column = new QVBoxLayout(preview);
    column->setContentsMargins(0, 2, 0, 2);
    column->setSpacing(4);
    column->addWidget(problem_);
    column->addLayout(views);
    column->addWidget(summary_);
    column->addWidget(notices_);
    otherWays_ = new QPushButton(tr("Try Other Preprocessing"));
    nameControl(otherWays_, "inputOtherPreprocessing", otherWays_->text(),
                tr("Run the picture in the usual ranges, colour orders and layouts"));
    connect(otherWays_, &QPushButton::clicked, this, [this] { session().showPanel("preprocessing"); });
    column->addWidget(otherWays_, 0, Qt::AlignLeft);
    return preview;
}

void InputsPanel::forgetModel()
{
    trial_.cancel();
    previewing_.cancel();
    list_->forget();
    shown_.reset();
    position_ = 0;
    showPreview({}, {});
}

void InputsPanel::followSelection()
{
    const Place& place = session().selection().place();
    if (!place.tensor || place.node || place.subgraph != session().entry()) {
        return;
    }
    const std::vector<int>& inputs = session().model()->subgraphs[place.subgraph].inputs;
    if (const auto found = std::ranges::find(inputs, place.tensor->tensor); found != inputs.end()) {
        position_ = static_cast<int>(found - inputs.begin());
        invalidate();
    }
}

void InputsPanel::listEntries()
{
    const Model& model = *session().model();
    QStringList titles;
    entries_.clear();
    for (const Signature& signature : model.signatures) {
        entries_.push_back(signature.subgraph);
        titles << tr("Signature %1").arg(toText(signature.key));
    }
    for (const int subgraph : {0, session().entry()}) {
        if (std::ranges::count(entries_, subgraph) == 0) {
            entries_.push_back(subgraph);
            titles << tr("Subgraph %1").arg(subgraphTitle(model, subgraph));
        }
    }
    setChoices(*entry_, titles, static_cast<int>(std::ranges::find(entries_, session().entry()) - entries_.begin()));
    entry_->setVisible(entries_.size() > 1);
}

void InputsPanel::refresh()
{
    const Model& model = *session().model();
    const int subgraph = session().entry();
    const std::vector<int>& inputs = model.subgraphs[subgraph].inputs;
    listEntries();
    showSequenceControls();
    position_ = std::max(std::min(position_, static_cast<int>(inputs.size()) - 1), 0);
    list_->showInputs(position_);
    form_->setVisible(!inputs.empty());
    setNote(*noInputs_, inputs.empty() ? tr("There are no inputs to give. Run with F5.") : QString());
    if (inputs.empty()) {
        previewing_.cancel();
        return;
    }
    const TensorId id{subgraph, inputs[position_]};
    const InputSource source = session().inputSources(subgraph)[id.tensor];
    if (id != shown_ || source != applied_) {
        shown_ = id;
        applied_ = source;
        form_->setSource(model, id, source);
        showProblem({});
    }
    form_->setSeed(session().engine().seed);
    startPreview();
}

void InputsPanel::tryFormSource()
{
    if (!shown_) {
        return;
    }
    struct Trial {
        FileFacts facts;
        QString problem;
    };
    const InputSource source = form_->source();
    trial_.start(
        [model = session().model(), id = *shown_, source](const CancelFlag&) {
            Trial trial{factsOf(source), {}};
            try {
                if (source.kind == InputSource::Kind::Stream && source.frontEnd.empty()) {
                    Stream(model, id, source, imageDecoder()).frame(0);
                } else {
                    prepareInput(*model, id, source, 0, imageDecoder());
                }
            } catch (const Error& error) {
                trial.problem = tr("%1 The earlier value stays.").arg(toSentence(error.what()));
            }
            return trial;
        },
        [this, id = *shown_, source](Trial trial) {
            form_->setFacts(std::move(trial.facts));
            showProblem(trial.problem);
            InputSources sources = session().inputSources(id.subgraph);
            // Choosing the same file again reads it again.
            if (trial.problem.isEmpty() && (sources[id.tensor] != source || source.kind == InputSource::Kind::File)) {
                sources[id.tensor] = source;
                session().setInputSources(id.subgraph, sources);
            }
        });
}

void InputsPanel::startPreview()
{
    const InputsPtr& all = session().snapshot()->inputs;
    if (!all) {
        previewing_.cancel();
        showPreview({.summary = tr("These inputs are large, so they are made at the first step (F10).")}, {});
        return;
    }
    PreparedInput input = all->at(position_);
    const auto& streams =
        session().loaded().loadedItem(session().loaded().itemOf(session().snapshot()->invocation)).streams();
    if (const auto stream = streams.find(position_); stream != streams.end()) {
        input.notices.insert(input.notices.begin(), stream->second.notices().begin(), stream->second.notices().end());
    }
    previewing_.start(
        [model = session().model(), id = *shown_, input, options = applied_.image, edited = form_->source(),
         colours = HistogramColours{theme().accent, theme().error}](const CancelFlag& cancel) {
            return std::pair(previewOf(*model, id, input, options, colours, cancel), factsOf(edited));
        },
        [this, notices = input.notices](std::pair<InputPreview, FileFacts> result) {
            showPreview(result.first, notices);
            form_->setFacts(std::move(result.second));
        });
}

void InputsPanel::showPreview(const InputPreview& preview, const std::vector<std::string>& notices)
{
    picture_->setPicture(preview.image);
    picture_->setVisible(!preview.image.isNull());
    otherWays_->setVisible(!preview.image.isNull() && applied_.kind == InputSource::Kind::File);
    histogram_->setVisible(!preview.histogram.series.empty());
    if (!preview.histogram.series.empty()) {
        histogram_->setContent(preview.histogram);
    }
    setNote(*summary_, preview.summary);
    QStringList sentences;
    for (const std::string& notice : notices) {
        sentences << toSentence(notice);
    }
    setNote(*notices_, sentences.join(' '));
}

void InputsPanel::showProblem(const QString& message)
{
    QPalette colours = problem_->palette();
    colours.setColor(problem_->foregroundRole(), theme().error);
    problem_->setPalette(colours);
    setNote(*problem_, message);
}

} // namespace tensorstep::ui
