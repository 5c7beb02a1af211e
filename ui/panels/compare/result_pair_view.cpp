#include "ui/panels/compare/result_pair_view.h"

#include "core/analysis/compare/compared_outputs.h"
#include "ui/framework/result_display/result_choices.h"
#include "ui/framework/result_display/result_picture.h"
#include "ui/framework/result_display/result_view.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QGridLayout>
#include <QLabel>

namespace tensorstep::ui {

struct ResultPairView::Run {
    ComparedOutputs outputs;
    QImage photo;

    std::array<ShownResult, 2> show(const Model& model, const ResultOptions& options, const CancelFlag& cancel) const
    {
        const auto [ofA, ofB] = decodeAlike(model, outputs, options, cancel);
        const Result* a = ofA.main();
        if (a == nullptr) {
            return {ShownResult{tr("A gave no output.")}, ShownResult()};
        }
        const std::vector<int>& ports = model.subgraphs[outputs.subgraph].outputs;
        const size_t position = std::ranges::find(ports, a->tensors[0]) - ports.begin();
        const Result* b = ofB.of(a->tensors[0]);
        std::array shown{prepareResult(outputs.subgraph, *a, outputs.a[position], photo),
                         b != nullptr && b->layout == a->layout
                             ? prepareResult(outputs.subgraph, *b, outputs.b[position], photo)
                             : ShownResult{tr("B does not give the outputs that this result is made from.")}};
        shown[0].addNote(toSentence(ofA.refusal));
        return shown;
    }
};

ResultPairView::ResultPairView(const ComparisonRunner& runner, ResultChoices& choices)
    : runner_(&runner),
      choices_(&choices),
      controls_(new ResultControls(choices, "compare")),
      views_{new ResultView("compareA", choices, &runner.session().selection()),
             new ResultView("compareB", choices, nullptr)}
{
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(0);
    grid->addWidget(controls_, 0, 0, 1, 2);
    for (int side = 0; side < 2; ++side) {
        captions_[side] = makePlainLabel();
        captions_[side]->setMargin(4);
        captions_[side]->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        views_[side]->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        grid->addWidget(captions_[side], 1, side);
        grid->addWidget(views_[side], 2, side);
        grid->setColumnStretch(side, 1);
    }
    grid->setRowStretch(2, 1);
    views_[0]->picture().pairWith(views_[1]->picture());

    const auto forget = [this] {
        run_.reset();
        job_.cancel();
        showNote(tr("Running…"));
        reload();
    };
    connect(&runner, &ComparisonRunner::resultChanged, this, forget);
    connect(&runner.session(), &Session::stopped, this, [this, forget] {
        if (runner_->session().snapshot()->invocation != invocation_) {
            forget();
        }
    });
    connect(&choices, &ResultChoices::optionsChanged, this, &ResultPairView::reload);
    connect(&job_, &Job::failed, this, &ResultPairView::showNote);
}

void ResultPairView::showEvent(QShowEvent* /*event*/)
{
    reload();
}

void ResultPairView::showNote(const QString& note)
{
    for (ResultView* view : views_) {
        view->showResult({note});
    }
}

void ResultPairView::reload()
{
    const ComparisonPtr& comparison = runner_->result();
    if (!isVisible() || !comparison || !runner_->session().model()) {
        return;
    }
    const auto caption = [&](const QString& name, const ComparedSide& side) {
        const QString file = toText(side.path().filename().string());
        const bool differs = comparison->a.numerics != comparison->b.numerics;
        return name + ": " + file + (differs ? ", " + toText(toString(side.numerics)) : "");
    };
    captions_[0]->setText(caption("A", comparison->a));
    captions_[1]->setText(caption("B", comparison->b));
    const ComparisonRequest& request = runner_->request();
    invocation_ = runner_->session().snapshot()->invocation;
    const int64_t invocation = std::min(invocation_, request.a.invocationCount() - 1);
    job_.start(
        [run = run_, request, comparison, invocation, options = choices_->options()](const CancelFlag& cancel) mutable {
            if (!run) {
                Run made{outputsOfBoth(request, *comparison, invocation, WithPicture::Yes, cancel), {}};
                made.photo = takePhoto(made.outputs.scene);
                run = std::make_shared<Run>(std::move(made));
            }
            return std::pair(run, run->show(*comparison->a.model, options, cancel));
        },
        [this](std::pair<std::shared_ptr<const Run>, std::array<ShownResult, 2>> done) {
            run_ = done.first;
            controls_->showFor(done.second[0].result);
            views_[0]->showResult(std::move(done.second[0]));
            views_[1]->showResult(std::move(done.second[1]));
        });
}

} // namespace tensorstep::ui
