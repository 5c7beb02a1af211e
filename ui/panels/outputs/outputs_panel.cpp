#include "ui/panels/outputs/outputs_panel.h"

#include "core/io/labels.h"
#include "core/model/names.h"
#include "ui/framework/panel/analysis_controls.h"
#include "ui/framework/result_display/result_choices.h"
#include "ui/framework/result_display/result_picture.h"
#include "ui/framework/result_display/result_view.h"
#include "ui/framework/session/run_to_value.h"
#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/image_file.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"

#include <QComboBox>
#include <QDir>
#include <QHeaderView>
#include <QMenu>
#include <QStackedWidget>
#include <QToolBar>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

constexpr int kTensorRole = Qt::UserRole;

QDir folderOfModel(const Model& model)
{
    return QFileInfo(model.path).absoluteDir();
}

} // namespace

OutputsPanel::OutputsPanel(Session& session, ResultChoices& choices)
    : Panel(session, "outputs", tr("Outputs")),
      choices_(&choices),
      output_(makeNarrowChoice("outputChoice", tr("Output"), tr("The output to show"))),
      controls_(new ResultControls(choices, "output")),
      bars_(new QBoxLayout(QBoxLayout::TopToBottom)),
      views_(new QStackedWidget),
      result_(new ResultView("output", choices, &session.selection())),
      table_(new QTreeWidget)
{
    nameControl(table_, "outputTable", tr("Inputs and outputs"));
    styleAsTable(table_);
    table_->setHeaderLabels({tr("Position"), tr("Tensor"), tr("Tensor name"), tr("Signature name"), tr("Type")});
    const auto select = [this](const QTreeWidgetItem* item) {
        this->session().selection().selectTensor({listed_, item->data(0, kTensorRole).toInt()});
    };
    connect(table_, &QTreeWidget::itemClicked, this, select);
    connect(table_, &QTreeWidget::itemActivated, this, select);
    views_->addWidget(result_);
    views_->addWidget(table_);
    bars_->addWidget(makeControls(), 2);
    bars_->addWidget(controls_, 3);
    body().addLayout(bars_);
    body().addWidget(views_, 1);

    connect(&reading_, &Job::failed, this, [this](const QString& message) { showResult({.note = message}); });
    connect(&loadingLabels_, &Job::failed, &session, &Session::reportError);
    connect(&choices, &ResultChoices::refused, &session, &Session::reportError);
    refreshOn(session, &Session::snapshotChanged);
    refreshOn(choices, &ResultChoices::optionsChanged);
    forgetModel();
}

QToolBar* OutputsPanel::makeControls()
{
    output_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    connect(output_, &QComboBox::activated, this, [this](int index) {
        position_ = index;
        showTable_->setChecked(false);
        invalidate();
    });

    loadLabels_ =
        makeAction(this, {"loadLabels", tr("Load &Labels…"), tr("Name the classes from a text or CSV file")}, [this] {
            if (const QString path = askOpenPath(this, tr("Load Labels"), {}); !path.isEmpty()) {
                loadLabels(path);
                session().showPanel(objectName());
            }
        });
    loadLabels_->setIconText(tr("Labels…"));
    dropLabels_ =
        makeAction(this, {"dropLabels", tr("Unload Labels"), tr("Go back to the model's own labels"), icon("close")},
                   [this] { loadLabels({}); });
    showTable_ = makeAction(this,
                            {"showPortTable", tr("Table of Inputs and &Outputs"),
                             tr("List the position, index and names of every input and output")},
                            [this] { session().showPanel(objectName()); });
    showTable_->setIconText(tr("Table"));
    showTable_->setCheckable(true);
    connect(showTable_, &QAction::toggled, this, [this](bool on) {
        views_->setCurrentIndex(on ? 1 : 0);
        controls_->setVisible(!on);
        invalidate();
    });
    savePicture_ = makeAction(
        this,
        {"saveResultPicture", tr("Result as PNG…"), tr("Save the picture with the result drawn on it"), icon("save")},
        [this] { savePicture(); });

    QToolBar* bar = makeControlBar(this);
    bar->addWidget(output_);
    bar->addActions({loadLabels_, dropLabels_, showTable_, savePicture_});
    return bar;
}

void OutputsPanel::addActions(const Menus& menus)
{
    menus.analyze->addActions({loadLabels_, dropLabels_, showTable_});
    menus.exports->addAction(savePicture_);
}

QJsonObject OutputsPanel::saveState() const
{
    QJsonObject state = choices_->saveState();
    state["table"] = showTable_->isChecked();
    if (position_) {
        state["output"] = *position_;
    }
    if (!labelPath_.isEmpty()) {
        state["labels"] = folderOfModel(*session().model()).relativeFilePath(labelPath_);
    }
    return state;
}

void OutputsPanel::restoreState(const QJsonObject& state)
{
    position_ = state.contains("output") ? std::optional(std::max(state["output"].toInt(), 0)) : std::nullopt;
    choices_->restoreState(state);
    showTable_->setChecked(state["table"].toBool());
    const QString labels = state["labels"].toString();
    loadLabels(labels.isEmpty() ? labels : folderOfModel(*session().model()).absoluteFilePath(labels));
    invalidate();
}

void OutputsPanel::loadLabels(const QString& path)
{
    loadingLabels_.start(
        [file = toPath(path)](const CancelFlag&) {
            return file.empty() ? std::vector<std::string>() : readLabels(file);
        },
        [this, path](std::vector<std::string> labels) {
            choices_->change([&](ResultOptions& options) { options.labels = std::move(labels); });
            labelPath_ = path.isEmpty() ? path : QFileInfo(path).absoluteFilePath();
            dropLabels_->setVisible(!path.isEmpty());
        });
}

void OutputsPanel::forgetModel()
{
    reading_.cancel();
    loadingLabels_.cancel();
    showResult({});
    table_->clear();
    listed_ = -1;
    position_.reset();
    scene_ = {};
    choices_->change([](ResultOptions& options) { options.labels.clear(); });
    choices_->restoreState({});
    labelPath_.clear();
    dropLabels_->setVisible(false);
    loadLabels_->setEnabled(session().model() != nullptr);
    showTable_->setEnabled(session().model() != nullptr);
}

void OutputsPanel::resizeEvent(QResizeEvent* event)
{
    constexpr int kWidthOfBothBars = 950;
    Panel::resizeEvent(event);
    bars_->setDirection(width() >= kWidthOfBothBars ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
}

void OutputsPanel::listPorts()
{
    constexpr int kWidestColumn = 220;
    const Model& model = *session().model();
    table_->clear();
    output_->clear();
    const auto add = [&](const std::vector<int>& tensors, const QString& role) {
        for (size_t position = 0; position < tensors.size(); ++position) {
            const TensorId id{listed_, tensors[position]};
            const TensorInfo& info = model.at(id);
            auto* item = new QTreeWidgetItem(
                table_, {role.arg(position), tensorNumber(id), toText(info.name), toText(signatureNameOf(model, id)),
                         typeAndShape(info.type, info.shapeSignature.empty() ? info.shape : info.shapeSignature)});
            item->setData(0, kTensorRole, id.tensor);
            item->setToolTip(2, ui::toolTip(item->text(2)));
        }
    };
    add(model.subgraphs[listed_].inputs, tr("input %1"));
    add(model.subgraphs[listed_].outputs, tr("output %1"));
    for (int column = 0; column < table_->columnCount(); ++column) {
        table_->resizeColumnToContents(column);
        table_->setColumnWidth(column, std::min(table_->columnWidth(column) + 6, kWidestColumn));
    }
    for (const int tensor : model.subgraphs[listed_].outputs) {
        output_->addItem(portTitle(model, {listed_, tensor}));
    }
}

void OutputsPanel::refresh()
{
    const Snapshot& snapshot = *session().snapshot();
    if (std::exchange(listed_, snapshot.entry) != snapshot.entry) {
        listPorts();
    }
    if (output_->count() == 0 || snapshot.stop.reason == StopReason::Running) {
        reading_.cancel();
        showResult({.note = output_->count() == 0 ? tr("There are no outputs.") : tr("Running…")});
        return;
    }
    if (position_ >= output_->count()) {
        position_.reset();
    }
    if (!showTable_->isChecked() && offerRun()) {
        return;
    }
    reading_.start([values = session().values(), position = position_, options = choices_->options(), scene = scene_](
                       const CancelFlag& cancel) { return readOutput(values, position, options, scene, cancel); },
                   [this](OutputReading reading) {
                       scene_ = std::move(reading.scene);
                       output_->setCurrentIndex(reading.position);
                       showResult(std::move(reading.shown));
                       if (reading.isOnPicture && !showTable_->isChecked()) {
                           emit drewOnPicture();
                       }
                   });
}

/// Does nothing, and returns false, when some output has a value or a run cannot give it one.
bool OutputsPanel::offerRun()
{
    std::map<NodeId, TensorId> byProducer;
    for (const int tensor : session().model()->subgraphs[listed_].outputs) {
        const std::optional<NodeId> producer = pendingProducer(session(), {listed_, tensor});
        if (!producer) {
            return false;
        }
        byProducer[*producer] = {listed_, tensor};
    }
    reading_.cancel();
    showResult({});
    showAbsence(tr("The outputs are not computed yet."), byProducer.rbegin()->second);
    return true;
}

void OutputsPanel::showResult(ShownResult shown)
{
    controls_->showFor(shown.result);
    savePicture_->setEnabled(!shown.image.isNull());
    result_->showResult(std::move(shown));
}

void OutputsPanel::savePicture()
{
    saveInBackground(session(), this, {tr("Save the Result"), "_result.png", tr("PNG (*.png)")},
                     [image = result_->picture().toImage()](const Path& path, const CancelFlag&) {
                         savePng(image, fromPath(path));
                     });
}

} // namespace tensorstep::ui
