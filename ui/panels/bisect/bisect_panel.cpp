#include "ui/panels/bisect/bisect_panel.h"

#include "ui/framework/panel/analysis_controls.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/progress_row.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QMenu>
#include <QSettings>
#include <QSpinBox>
#include <QSplitter>
#include <QToolBar>
#include <QTreeView>

#include <mutex>

namespace tensorstep::ui {
namespace {

constexpr auto kRunnerKey = "bisect/command";

QString bisectParagraph(const QString& html)
{
    return "<p>" + html + "</p>";
}

} // namespace

/// What the job has done so far.
struct BisectPanel::Log {
    std::mutex mutex;
    std::vector<RunnerTrial> trials;
};

BisectPanel::BisectPanel(Session& session)
    : Panel(session, "bisect", tr("Bisect")),
      command_(new QLineEdit(QSettings().value(kRunnerKey).toString())),
      timeout_(new QSpinBox),
      details_(new DetailsView(session.selection())),
      table_(new QTreeView),
      rows_(new RowModel({tr("Run"), tr("Model"), tr("Time"), tr("Result")}, std::bind_front(&BisectPanel::cell, this),
                         this))
{
    makeActions();
    nameControl(command_, "bisectCommand", tr("Runner"), tr("Called as COMMAND MODEL INPUTS.npz OUTPUTS.npz"));
    command_->setPlaceholderText(tr("The runner's command"));
    nameControl(timeout_, "bisectTimeout", tr("Time limit"), tr("A longer run is a hang"));
    timeout_->setRange(1, 86'400);
    timeout_->setValue(kRunnerTimeout.count());
    timeout_->setPrefix(tr("Limit "));
    timeout_->setSuffix(tr(" s"));
    QToolBar* bar = makeControlBar(this);
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addWidget(command_);
    bar->addWidget(timeout_);
    bar->addActions({start_, save_});
    progress_ = new ProgressRow("bisectProgress", cancel_);
    nameControl(details_, "bisectVerdict", tr("Verdict"));
    nameControl(table_, "bisectRuns", tr("Runs of the runner"));
    table_->setModel(rows_);
    styleAsTable(table_);
    auto* sides = new QSplitter;
    sides->addWidget(details_);
    sides->addWidget(table_);
    sides->setSizes({1000, 1000});
    body().addWidget(bar);
    body().addWidget(progress_);
    body().addWidget(sides, 1);

    poll_.setInterval(100);
    connect(&poll_, &QTimer::timeout, this, &BisectPanel::takeNewTrials);
    connect(command_, &QLineEdit::returnPressed, start_, &QAction::trigger);
    connect(table_->selectionModel(), &QItemSelectionModel::currentChanged, this, &BisectPanel::showDetails);
    connect(&job_, &Job::failed, this, [this](const QString& message) { finish({}, asSentence(message)); });
    BisectPanel::forgetModel();
}

void BisectPanel::makeActions()
{
    start_ = makeAction(
        this, {"startBisect", tr("&Start"), tr("Run the command on the model, and then on parts of it"), icon("run")},
        [this] { start(); });
    cancel_ = makeAction(this, {"cancelBisect", tr("&Cancel"), tr("End the runner, and the search")},
                         [this] { finish({}, tr("Cancelled.")); });
    save_ = makeAction(this,
                       {"saveBisected", tr("Save Smallest &Model…"),
                        tr("Write the nodes that show the fault, with their inputs and right outputs"), icon("save")},
                       [this] { saveSmallest(); });
}

void BisectPanel::addActions(const Menus& menus)
{
    QAction* open = makeAction(
        this, {"bisect", tr("Choose a &Runner…"), tr("Find the node that another runtime gets wrong or dies on")},
        [this] {
            session().showPanel(objectName());
            command_->setFocus();
        });
    menus.analyze->addMenu(tr("Bisect Against a Runtime"))->addActions({open, start_, cancel_, save_});
}

void BisectPanel::forgetModel()
{
    log_ = std::make_shared<Log>();
    finish({});
}

void BisectPanel::start()
{
    // A remembered command runs only once the user has it in sight.
    if (!isOnScreen() || command_->text().trimmed().isEmpty()) {
        session().showPanel(objectName());
        command_->setFocus();
        return;
    }
    QSettings().setValue(kRunnerKey, command_->text());
    log_ = std::make_shared<Log>();
    finish({}, tr("Running. Select a run to see what the runner printed."));
    start_->setEnabled(false);
    progress_->follow({});
    poll_.start();
    job_.start(
        [request =
             BisectRequest{session().loaded(), command_->text().toStdString(), std::chrono::seconds(timeout_->value())},
         log = log_](const CancelFlag& cancel) {
            Bisection result = bisect(request, cancel, [&](const RunnerTrial& trial) {
                const std::scoped_lock lock(log->mutex);
                log->trials.push_back(trial);
            });
            std::ranges::copy(request.scenario.notices(), std::back_inserter(result.notices));
            return result;
        },
        [this](Bisection result) { finish(std::move(result)); });
}

void BisectPanel::takeNewTrials()
{
    const std::scoped_lock lock(log_->mutex);
    if (!result_ && log_->trials.size() == trials_.size()) {
        return;
    }
    trials_ = result_ ? result_->trials : log_->trials;
    rows_->setRowCount(static_cast<int>(trials_.size()));
    for (int column = 0; column + 1 < rows_->columnCount(); ++column) {
        table_->resizeColumnToContents(column);
    }
    table_->scrollToBottom();
}

void BisectPanel::finish(std::optional<Bisection> result, const QString& message)
{
    job_.cancel();
    poll_.stop();
    progress_->stop();
    result_ = std::move(result);
    message_ = message;
    takeNewTrials();
    start_->setEnabled(session().model() != nullptr);
    save_->setEnabled(result_ && result_->suspect);
    if (result_ && result_->evidence) {
        table_->setCurrentIndex(rows_->index(static_cast<int>(*result_->evidence), 0));
    }
    if (save_->isEnabled()) {
        session().selection().selectNode(*result_->suspect);
    }
    showDetails();
}

void BisectPanel::showDetails()
{
    QString text;
    if (result_) {
        text = bisectParagraph(html::escape(result_->verdict));
        QStringList links;
        for (const int node : result_->nodes) {
            const NodeId id{result_->cut.subgraph, node};
            links << html::link(id, nodeTitle(*session().model(), id));
        }
        text += links.empty() ? QString() : bisectParagraph(tr("Smallest model: ") + links.join(", "));
        for (const std::string& notice : result_->notices) {
            text += bisectParagraph(html::muted(tr("Note: %1.").arg(toMessage(notice))));
        }
    } else if (!message_.isEmpty()) {
        text = bisectParagraph(html::escape(message_));
    } else {
        text = bisectParagraph(
                   tr("To find the node that another runtime gets wrong or dies on, type a command that runs a "
                      "model in it, and press Enter. It gets the current inputs. Two come with TensorStep:")) +
               "<pre>tensorstep-run-litert --delegate xnnpack\ntensorstep-run-adb --use_gpu=true</pre>";
    }
    if (const int row = table_->currentIndex().row(); row >= 0 && row < std::ssize(trials_)) {
        const QString printed = toMessage(trials_[row].output).trimmed();
        text += bisectParagraph(html::muted(
                    (printed.isEmpty() ? tr("Run %1 printed nothing.") : tr("Run %1 printed:")).arg(row + 1))) +
                "<pre style='white-space: pre-wrap'>" + printed.toHtmlEscaped() + "</pre>";
    }
    details_->showHtml(text, false);
}

void BisectPanel::saveSmallest()
{
    saveInBackground(session(), this, {tr("Save Smallest Model"), "_smallest.tflite", tr("Models (*.tflite)")},
                     [scenario = result_.value().scenario.value(),
                      cut = result_.value().cut](const Path& path, const CancelFlag& cancel) {
                         CutRequest request = cut;
                         request.modelPath = path;
                         request.valuesPath = Path(path).replace_extension().concat("_values.npz");
                         saveCut(scenario, request, cancel);
                     });
}

QVariant BisectPanel::cell(int row, int column, int role) const
{
    if (row >= std::ssize(trials_)) {
        return {};
    }
    const RunnerTrial& trial = trials_[row];
    const QStringList texts{QString::number(row + 1), toText(trial.model), tr("%1 s").arg(trial.seconds, 0, 'f', 1),
                            toText(trial.result)};
    if (role == Qt::ForegroundRole && trial.symptom != Symptom::None && column == texts.size() - 1) {
        return theme().error;
    }
    return role == Qt::DisplayRole ? texts[column] : role == Qt::ToolTipRole ? ui::toolTip(texts[column]) : QVariant();
}

} // namespace tensorstep::ui
