#include "ui/panels/compare/comparison_runner.h"

#include "core/analysis/compare/twin_investigation.h"
#include "core/rewrite/changed_model.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {

struct ComparisonRunner::Outcome {
    ComparisonRequest request;
    ComparisonPtr comparison;
    /// In the place of a comparison, when B is a container.
    QStringList members;
};

ComparisonRunner::ComparisonRunner(Session& session, QObject* parent) : QObject(parent), session_(&session)
{
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        emit runningChanged();
        session_->reportError(message);
    });
    connect(&swapping_, &Job::failed, session_, &Session::reportError);
    connect(session_, &Session::modelAboutToChange, this, &ComparisonRunner::clear);
    connect(session_, &Session::scenarioChanged, this, &ComparisonRunner::followSession);
}

void ComparisonRunner::start(const Choice& choice)
{
    if (session_->model()) {
        launch(choice, {});
    }
}

void ComparisonRunner::followSession()
{
    if (!session_->model() || (!isRunning() && (!result_ || readsSameInputs()))) {
        return;
    }
    const bool keepsB = !isRunning() && result_->a.subgraph == sideOf(session_->scenario()).subgraph;
    launch(Choice(latestChoice()), keepsB ? request_->b : ComparedSide());
}

/// Looking at one file of the folder in the debugger changes nothing about the folder.
bool ComparisonRunner::readsSameInputs() const
{
    const auto used = std::ranges::find(result_->samples, std::string(), &ComparedSample::problem);
    if (request().folder.empty() || used == result_->samples.end() ||
        request().a.engine() != session_->loaded().engine()) {
        return false;
    }
    const auto onFile = [file = request().folder / used->name](const Scenario& scenario) {
        return withInputFile(scenario, file, imageOptionsOf(scenario));
    };
    try {
        return onFile(request().a.scenario()) == onFile(session_->scenario());
    } catch (const Error&) {
        return false;
    }
}

void ComparisonRunner::openSample(const ComparedSample& sample) const
{
    if (!sample.name.empty()) {
        session_->useInputFile(choice_.folder + '/' + QString::fromStdString(sample.name));
    }
}

void ComparisonRunner::launch(const Choice& choice, const ComparedSide& opened)
{
    launchedChoice_ = choice;
    const ComparisonRequest launched{.a = session_->loaded(),
                                     .b = opened,
                                     .numericsB = choice.numerics,
                                     .folder = toPath(choice.folder),
                                     .image = imageOptionsOf(session_->scenario()),
                                     .tolerance = choice.tolerance};
    progress_ = {};
    const OpenOptions options{choice.member.toStdString(), session_->openOptions().allowOutsideWeights};
    job_.start(
        [request = launched, path = toPath(choice.path), options, progress = progress_](const CancelFlag& cancel) {
            Outcome outcome{.request = request};
            try {
                outcome.request.b =
                    request.b.model ? request.b : openOtherSide(sideOf(request.a.scenario()), path, options);
            } catch (const MemberRequired& container) {
                for (const std::string& member : container.members) {
                    outcome.members << QString::fromStdString(member);
                }
                return outcome;
            }
            outcome.comparison = std::make_shared<const Comparison>(compare(outcome.request, cancel, progress));
            return outcome;
        },
        [this, choice](Outcome outcome) { finish(choice, std::move(outcome)); });
    emit runningChanged();
}

void ComparisonRunner::finish(const Choice& choice, Outcome outcome)
{
    emit runningChanged();
    if (!outcome.comparison) {
        emit memberRequired(choice, outcome.members);
        return;
    }
    choice_ = choice;
    request_ = std::move(outcome.request);
    result_ = std::move(outcome.comparison);
    emit resultChanged();
}

void ComparisonRunner::cancel()
{
    job_.cancel();
    emit runningChanged();
}

void ComparisonRunner::clear()
{
    cancel();
    swapping_.cancel();
    choice_ = {};
    request_.reset();
    result_ = nullptr;
    emit resultChanged();
}

int ComparisonRunner::selectedRow() const
{
    const Place& place = session_->selection().place();
    if (!result_) {
        return -1;
    }
    int found = -1;
    for (int i = 0; i < std::ssize(result_->rows); ++i) {
        const ComparisonRow& row = result_->rows[i];
        if (place.tensor == row.id()) {
            return i;
        }
        found = found < 0 && place.node && place.node == row.nodeId() ? i : found;
    }
    return found;
}

void ComparisonRunner::select(const ComparisonRow& row) const
{
    session_->selection().go({row.subgraph, row.nodeId(), row.id()});
}

void ComparisonRunner::runToDivergence() const
{
    const ComparisonRow* row = result_ ? result_->firstDivergence() : nullptr;
    if (row == nullptr) {
        session_->reportNotice(tr("No compared tensor differs."));
        return;
    }
    if (row->node < 0) {
        session_->reportNotice(tr("The sides differ from the start, in %1.").arg(toMessage(result_->placeOf(*row))));
    } else {
        if (result_->partsAt) {
            session_->goTo({*result_->partsAt});
            session_->run({.until = Breakpoint{.tensor = row->id()}, .useBreakpoints = false});
        } else {
            session_->goAfter(*row->nodeId());
        }
    }
    select(*row);
}

void ComparisonRunner::applyExperiment()
{
    const Suspect suspect = result_->suspect.value_or(Suspect());
    Remedy remedy = suspect.experiment.value_or(Experiment()).remedy;
    const auto worst = std::ranges::min_element(
        result_->samples, {}, [](const ComparedSample& each) { return each.outputSnrDb.value_or(HUGE_VAL); });
    const ComparedSample sample =
        request().folder.empty() || worst == result_->samples.end() ? ComparedSample() : *worst;
    if (!suspect.isInA && result_->b.numerics != result_->a.numerics) {
        remedy.numerics = remedy.numerics.value_or(result_->b.numerics);
    }
    if (suspect.isInA || result_->b.isDump() || result_->b.model == result_->a.model) {
        openSample(sample);
        session_->applyRemedy(remedy);
        return;
    }
    swapping_.start(
        [compared = request(), result = result_, name = sample.name](const CancelFlag& cancel) {
            return invocationsOfB(compared, *result, name.empty() ? Path() : compared.folder / name, cancel);
        },
        [this, remedy](std::vector<Invocation> invocations) { swapSides(std::move(invocations), remedy); });
}

void ComparisonRunner::swapSides(std::vector<Invocation> invocations, const Remedy& remedy)
{
    const Choice back{fromPath(result_->a.model->path), QString::fromStdString(session_->openOptions().member),
                      choice_.folder};
    const auto goOn = [this, back, remedy, path = result_->b.path(), invocations = std::move(invocations)] {
        if (!session_->model() || session_->model()->path != path) {
            return;
        }
        if (!changeLogOf(session_->model()).changes.empty()) {
            session_->reportNotice(tr("The experiment is not applied, because it was made on the file, and the "
                                      "workspace of this model has changes."));
            return;
        }
        session_->changeScenario([invocations](Scenario& scenario) {
            scenario.invocations = invocations;
            std::erase_if(scenario.edits, [](const Edit& edit) { return edit.write.has_value(); });
        });
        session_->applyRemedy(remedy);
        session_->afterPendingEdits([this, back](const LoadedScenario&) {
            session_->showPanel("compare");
            start(back);
        });
    };
    connect(session_, &Session::modelChanged, this, goOn, Qt::SingleShotConnection);
    session_->requestOpening(choice_.path, {choice_.member.toStdString(), session_->openOptions().allowOutsideWeights});
}

} // namespace tensorstep::ui
