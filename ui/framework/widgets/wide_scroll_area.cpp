#include "ui/framework/widgets/wide_scroll_area.h"

#include <QKeyEvent>
#include <QScrollBar>

namespace tensorstep::ui {
namespace {

constexpr int64_t kMostBarSteps = 1 << 30;
/// Three lines for a notch of the wheel.
constexpr int kWheelAnglePerLine = 40;

} // namespace

int64_t WideScrollArea::Direction::unit() const
{
    return last() / kMostBarSteps + 1;
}

void WideScrollArea::Direction::resize(int64_t newCount, int64_t newVisible)
{
    count = newCount;
    visible = std::max<int64_t>(newVisible, 1);
    const int64_t position = first;
    bar->setRange(0, static_cast<int>((last() + unit() - 1) / unit()));
    bar->setPageStep(static_cast<int>(std::max<int64_t>(visible / unit(), 1)));
    scrollTo(position);
}

void WideScrollArea::Direction::scrollTo(int64_t position)
{
    first = std::clamp<int64_t>(position, 0, last());
    bar->setValue(static_cast<int>(first / unit()));
}

void WideScrollArea::Direction::followBar()
{
    if (first / unit() != bar->value()) {
        first = std::min(bar->value() * unit(), last());
    }
}

void WideScrollArea::Direction::reveal(int64_t position)
{
    const bool far = position < first - visible || position >= first + 2 * visible;
    scrollTo(far ? position - visible / 2 : std::clamp(first, position - visible + 1, position));
}

void WideScrollArea::Direction::turnWheel(int angle)
{
    unusedWheel += angle;
    scrollTo(first - unusedWheel / kWheelAnglePerLine);
    unusedWheel %= kWheelAnglePerLine;
}

WideScrollArea::WideScrollArea() : down_{verticalScrollBar()}, across_{horizontalScrollBar()}
{
    setFrameShape(QFrame::NoFrame);
    viewport()->setMouseTracking(true);
}

void WideScrollArea::scrollToStart()
{
    across_.scrollTo(0);
    scrollToRow(0);
}

void WideScrollArea::scrollToRow(int64_t row)
{
    down_.scrollTo(row);
    viewport()->update();
}

void WideScrollArea::reveal(int64_t row, int64_t column)
{
    down_.reveal(row);
    across_.reveal(column);
    viewport()->update();
}

std::optional<std::pair<int64_t, int64_t>> WideScrollArea::moved(const QKeyEvent& key, int64_t row,
                                                                 int64_t column) const
{
    const bool toCorner = key.modifiers().testFlag(Qt::ControlModifier);
    switch (key.key()) {
    case Qt::Key_Left: return std::pair(row, column - 1);
    case Qt::Key_Right: return std::pair(row, column + 1);
    case Qt::Key_Up: return std::pair(row - 1, column);
    case Qt::Key_Down: return std::pair(row + 1, column);
    case Qt::Key_PageUp: return std::pair(row - down_.visible, column);
    case Qt::Key_PageDown: return std::pair(row + down_.visible, column);
    case Qt::Key_Home: return std::pair(toCorner ? 0 : row, int64_t{0});
    case Qt::Key_End: return std::pair(toCorner ? down_.count - 1 : row, across_.count - 1);
    default: return std::nullopt;
    }
}

void WideScrollArea::wheelEvent(QWheelEvent* event)
{
    const bool sideways = event->modifiers().testFlag(Qt::ShiftModifier);
    const QPoint angle = sideways ? event->angleDelta().transposed() : event->angleDelta();
    down_.turnWheel(angle.y());
    across_.turnWheel(angle.x());
    viewport()->update();
}

void WideScrollArea::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    down_.followBar();
    across_.followBar();
    viewport()->update();
}

} // namespace tensorstep::ui
