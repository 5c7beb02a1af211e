#include "ui/panels/values/values_panel.h"

#include "core/runtime/constants.h"
#include "ui/framework/tensor_display/slice_picker.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/panels/values/element_edit.h"
#include "ui/panels/values/tensor_files.h"
#include "ui/panels/values/value_grid.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QMenu>
#include <QToolBar>

namespace tensorstep::ui {
namespace {

/// How many elements of a vector go in a row, so that a row fits the panel's usual width.
int64_t wrapOf(const ShownTensor& tensor, bool real)
{
    const DataType type = tensor.value.type();
    if (!isNumeric(type)) {
        return 1;
    }
    if (isComplex(type)) {
        return 2;
    }
    return isFloat(type) || bitsOf(type) > 16 || (real && tensor.mapping.isQuantized()) ? 5 : 10;
}

} // namespace

ValuesPanel::ValuesPanel(Session& session)
    : TensorPanel(session, "values", tr("Values")), grid_(new ValueGrid), files_(new TensorFiles(session, this))
{
    nameControl(grid_, "valueGrid", tr("Values"));
    grid_->hovered = [this](std::optional<int64_t> element) { showReadoutOf(element); };
    grid_->chosen = [this](int64_t element) { selectElement(element); };
    grid_->typed = [this](int64_t element, const QString& text) {
        this->session().attempt([&] { edit(element, text); });
    };
    setContent(grid_);
    makeControls();
    makeActions();
    connect(&session, &Session::modelChanged, this, [this] { beforeEdits_.clear(); });
}

void ValuesPanel::makeControls()
{
    numbers_ = addChoice("valueNumbers", tr("Numbers"), tr("Dequantized real values, or the stored integers"),
                         {tr("Real"), tr("Stored")});
    numbersControl_ = controls().actions().constLast();
    storage_ = addChoice("valueStorage", tr("Sparse form"), tr("Every element, or only those that the file stores"),
                         {tr("Dense"), tr("Sparse")});
    storageControl_ = controls().actions().constLast();
    for (QComboBox* choice : {numbers_, storage_}) {
        connect(choice, &QComboBox::currentIndexChanged, this, &ValuesPanel::arrange);
    }
    picker_ = new SlicePicker("valueSlice", tr("all others"), [this] { arrange(); });
    pickerControl_ = controls().addWidget(picker_);
    addStretch();
}

void ValuesPanel::makeActions()
{
    const auto onGrid = [this](const ActionSpec& spec, const std::function<void()>& action) {
        QAction* made = makeAction(this, spec, [this, action] { whenShown(action); });
        made->setShortcutContext(Qt::WidgetShortcut);
        return made;
    };
    tint_ = makeAction(this, {"tintValues", tr("&Tint Values"), tr("Tint each cell by its size"), icon("tint")}, {});
    tint_->setCheckable(true);
    tint_->setChecked(true);
    connect(tint_, &QAction::toggled, grid_, &ValueGrid::setTinted);
    QAction* copy =
        onGrid({"copyValues", tr("&Copy Values"), tr("Copy the selected values"), icon("copy"), QKeySequence::Copy},
               [this] { QApplication::clipboard()->setText(grid_->selectedText()); });
    QAction* all =
        onGrid({"selectAllValues", tr("Select &All Values"), tr("Select the whole table"), {}, QKeySequence::SelectAll},
               [this] { grid_->selectAll(); });
    QAction* change = onGrid(
        {"editElement", tr("&Edit Element"), tr("Change the selected value; the file stays"), icon("edit"), Qt::Key_F2},
        [this] { grid_->editCurrent(); });
    QAction* replace = makeAction(this,
                                  {"replaceTensor", tr("Re&place Tensor from File…"),
                                   tr("Give the selected tensor or weight the values in a file"), icon("open")},
                                  [this] { files_->replaceSelected(); });
    QAction* save = makeAction(
        this,
        {"saveTensor", tr("Tensor &Values…"), tr("Save the selected tensor as .npy, CSV or raw bytes"), icon("save")},
        [this] { files_->saveSelected(showsReal()); });
    QAction* weights =
        makeAction(this, {"saveWeights", tr("All &Weights…"), tr("Save every constant in one .npz file")},
                   [this] { files_->saveWeights(); });
    editActions_ = {copy, all, change, replace};
    exportActions_ = {save, weights};
    controls().addActions({tint_, copy, change, replace, save});
    grid_->addActions({copy, all, change, replace});
    grid_->setContextMenuPolicy(Qt::ActionsContextMenu);
}

void ValuesPanel::addActions(const Menus& menus)
{
    menus.edit->addSeparator();
    menus.edit->addActions(editActions_);
    menus.exports->addActions(exportActions_);
    menus.view->addAction(tint_);
    grid_->addAction(menus.shared.explainValue);
}

QString ValuesPanel::objectionTo(const ShownTensor& /*tensor*/) const
{
    return {};
}

bool ValuesPanel::showsReal() const
{
    return numbers_->currentIndex() == 0;
}

void ValuesPanel::showValue()
{
    const ShownTensor& tensor = *shown();
    followed_.reset();
    numbersControl_->setVisible(tensor.mapping.isQuantized());
    storageControl_->setVisible(tensor.sparsePositions.has_value());
    picker_->setShape(tensor.value.shape(), usualTableSlice(tensor.value.shape(), tensor.role));
    arrange();
    findOriginal();
}

void ValuesPanel::arrange()
{
    if (!shown()) {
        return;
    }
    const ShownTensor& tensor = *shown();
    const bool sparse = tensor.sparsePositions && storage_->currentIndex() == 1;
    const int64_t wrap = wrapOf(tensor, showsReal());
    pickerControl_->setVisible(!sparse);
    picker_->setOffers(true, picker_->slice().rows != Slice::kNone);
    grid_->showTable(shown(),
                     sparse ? TableLayout(*tensor.sparsePositions, wrap)
                            : TableLayout(tensor.value.shape(), picker_->slice(), wrap),
                     showsReal());
    grid_->setSelected(selectedElement());
}

void ValuesPanel::findOriginal()
{
    const ShownTensor& tensor = *shown();
    readingOriginal_.cancel();
    if (!tensor.edited) {
        beforeEdits_.erase(tensor.id);
    }
    const auto before = beforeEdits_.find(tensor.id);
    grid_->setOriginal(before != beforeEdits_.end() ? before->second : Tensor());
    if (tensor.edited && tensor.role == TensorRole::Constant) {
        readingOriginal_.start(
            [model = tensor.model, id = tensor.id](const CancelFlag&) { return constantValue(*model, id); },
            [this](const Tensor& original) { grid_->setOriginal(original); });
    }
}

void ValuesPanel::showElement(std::optional<int64_t> element)
{
    if (std::exchange(followed_, element) != element && element && !grid_->table().cellOf(*element)) {
        picker_->moveTo(*element);
        arrange();
    }
    grid_->setSelected(element);
}

void ValuesPanel::clearValue()
{
    readingOriginal_.cancel();
    grid_->showTable(nullptr, {}, true);
    grid_->setOriginal({});
}

void ValuesPanel::edit(int64_t element, const QString& text)
{
    const ShownTensor& tensor = *shown();
    const Tensor scalar = parseElement(tensor, element, text, showsReal());
    if (!tensor.edited) {
        beforeEdits_[tensor.id] = tensor.value;
    }
    session().editElement(tensor.id, element, scalar);
}

QJsonObject ValuesPanel::saveState() const
{
    return {{"numbers", numbers_->currentIndex()},
            {"storage", storage_->currentIndex()},
            {"tint", tint_->isChecked()},
            {"axes", picker_->saveState()}};
}

void ValuesPanel::restoreState(const QJsonObject& state)
{
    restoreChoice(*numbers_, state["numbers"]);
    restoreChoice(*storage_, state["storage"]);
    tint_->setChecked(state["tint"].toBool(true));
    picker_->restoreState(state["axes"].toArray());
    if (shown()) {
        showValue();
    }
}

} // namespace tensorstep::ui
