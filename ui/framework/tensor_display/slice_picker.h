#pragma once

#include "ui/framework/tensor_display/slice.h"

#include <QJsonArray>
#include <QWidget>

#include <functional>
#include <map>

class QComboBox;
class QDoubleSpinBox;

namespace tensorstep::ui {

/// Chooses a slice. It remembers the user's choices by rank, so that they last from one node to the next.
class SlicePicker : public QWidget {
public:
    /// `noRows` names the choice of no row axis. `changed` is called when the user changes the slice.
    SlicePicker(const QString& id, const QString& noRows, std::function<void()> changed);

    /// `usual` has the axes to take unless the user has chosen others.
    void setShape(const Shape& shape, const Slice& usual);
    void setOffers(bool rows, bool position);
    const Slice& slice() const { return slice_; }
    /// Moves the slice so that it holds the element.
    void moveTo(int64_t element);
    void forgetAxes();

    QJsonArray saveState() const;
    void restoreState(const QJsonArray& state);

private:
    void chooseAxes(int rows, int columns);
    void addPositionBox();
    void updateControls();

    QString noRows_;
    std::function<void()> changed_;
    QComboBox* rows_;
    QComboBox* columns_;
    /// By axis. Their doubles reach past 32 bits.
    std::vector<QDoubleSpinBox*> positions_;
    Shape shape_;
    Slice slice_;
    bool offersRows_ = true;
    bool offersPosition_ = true;
    std::map<int, std::pair<int, int>> chosenAxes_;
    std::map<int, std::vector<int64_t>> chosenPositions_;
};

} // namespace tensorstep::ui
