#include "ui/framework/tensor_display/slice_picker.h"

#include "ui/framework/widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QSpinBox>

namespace tensorstep::ui {

SlicePicker::SlicePicker(const QString& id, const QString& noRows, std::function<void()> changed)
    : noRows_(noRows), changed_(std::move(changed)), rows_(new QComboBox), columns_(new QComboBox)
{
    setObjectName(id);
    setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    nameControl(rows_, id + "Rows", tr("Row axis"), tr("The axis that runs down"));
    nameControl(columns_, id + "Columns", tr("Column axis"), tr("The axis that runs across"));
    for (QComboBox* choice : {rows_, columns_}) {
        choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        layout->addWidget(choice);
    }
    connect(rows_, &QComboBox::activated, this, [this](int index) {
        const int rows = index - 1;
        const int other = slice_.rows != Slice::kNone ? slice_.rows : (rows + 1) % shape_.rank();
        chooseAxes(rows, rows == slice_.columns ? other : slice_.columns);
    });
    connect(columns_, &QComboBox::activated, this,
            [this](int columns) { chooseAxes(columns == slice_.rows ? slice_.columns : slice_.rows, columns); });
}

void SlicePicker::setShape(const Shape& shape, const Slice& usual)
{
    shape_ = shape;
    slice_ = usual;
    if (const auto chosen = chosenAxes_.find(shape.rank()); chosen != chosenAxes_.end()) {
        std::tie(slice_.rows, slice_.columns) = chosen->second;
    }
    slice_.position = chosenPositions_[shape.rank()];
    slice_.position.resize(shape.size());
    for (int axis = 0; axis < shape.rank(); ++axis) {
        slice_.position[axis] = std::min(slice_.position[axis], shape[axis] - 1);
    }
    rows_->clear();
    columns_->clear();
    rows_->addItem("↕ " + noRows_);
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const QString name = tr("axis %1").arg(axis);
        const QString tip = tr("%1 elements").arg(shape[axis]);
        rows_->addItem("↕ " + name);
        rows_->setItemData(axis + 1, tip, Qt::ToolTipRole);
        columns_->addItem("↔ " + name);
        columns_->setItemData(axis, tip, Qt::ToolTipRole);
    }
    while (positions_.size() < shape.size()) {
        addPositionBox();
    }
    updateControls();
}

void SlicePicker::setOffers(bool rows, bool position)
{
    offersRows_ = rows;
    offersPosition_ = position;
    updateControls();
}

void SlicePicker::moveTo(int64_t element)
{
    slice_.position = shape_.coordinatesOf(element);
    chosenPositions_[shape_.rank()] = slice_.position;
    updateControls();
}

void SlicePicker::forgetAxes()
{
    chosenAxes_.clear();
}

void SlicePicker::chooseAxes(int rows, int columns)
{
    slice_.rows = rows;
    slice_.columns = columns;
    chosenAxes_[shape_.rank()] = {rows, columns};
    updateControls();
    changed_();
}

void SlicePicker::addPositionBox()
{
    const int axis = static_cast<int>(positions_.size());
    auto* box = new QDoubleSpinBox;
    nameControl(box, objectName() + "Axis" + QString::number(axis), tr("Index along axis %1").arg(axis),
                tr("The index along axis %1").arg(axis));
    box->setDecimals(0);
    box->setPrefix(tr("axis %1: ").arg(axis));
    connect(box, &QDoubleSpinBox::valueChanged, this, [this, axis](double index) {
        slice_.position[axis] = static_cast<int64_t>(index);
        chosenPositions_[shape_.rank()] = slice_.position;
        changed_();
    });
    layout()->addWidget(box);
    positions_.push_back(box);
}

void SlicePicker::updateControls()
{
    const bool hasChoice = longAxes(shape_).size() > 1;
    rows_->setVisible(hasChoice && offersRows_);
    columns_->setVisible(hasChoice);
    rows_->setCurrentIndex(slice_.rows + 1);
    columns_->setCurrentIndex(slice_.columns);
    for (int axis = 0; axis < std::ssize(positions_); ++axis) {
        const bool spanned = axis == slice_.columns || (offersRows_ && axis == slice_.rows);
        const bool offered = offersPosition_ && hasChoice && axis < shape_.rank() && shape_[axis] > 1 && !spanned;
        QDoubleSpinBox& box = *positions_[axis];
        const QSignalBlocker quiet(box);
        box.setVisible(offered);
        if (offered) {
            box.setRange(0, static_cast<double>(shape_[axis] - 1));
            box.setValue(static_cast<double>(slice_.position[axis]));
        }
    }
}

QJsonArray SlicePicker::saveState() const
{
    QJsonArray state;
    for (const auto& [rank, axes] : chosenAxes_) {
        state.append(QJsonArray{rank, axes.first, axes.second});
    }
    return state;
}

void SlicePicker::restoreState(const QJsonArray& state)
{
    chosenAxes_.clear();
    for (const QJsonValue entry : state) {
        const int rank = entry[0].toInt();
        const int rows = entry[1].toInt();
        const int columns = entry[2].toInt();
        if (rows >= Slice::kNone && rows < rank && columns >= 0 && columns < rank && rows != columns) {
            chosenAxes_[rank] = {rows, columns};
        }
    }
}

} // namespace tensorstep::ui
