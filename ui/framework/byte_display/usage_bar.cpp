#include "ui/framework/byte_display/usage_bar.h"

#include "core/base/text.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QPainter>

namespace tensorstep::ui {
namespace {

constexpr int kBarMargin = 6;
constexpr int kBarHeight = 10;

} // namespace

QColor colourOf(ByteCategory category)
{
    const auto& series = theme().series;
    switch (category) {
    case ByteCategory::Weights: return series[0];
    case ByteCategory::Tensors: return series[2];
    case ByteCategory::Quantization: return series[1];
    case ByteCategory::Sparsity: return theme().edited;
    case ByteCategory::Operators: return series[4];
    case ByteCategory::Names: return series[6];
    case ByteCategory::Metadata: return series[3];
    case ByteCategory::AppendedFiles: return series[5];
    case ByteCategory::Structure: return theme().mutedText;
    case ByteCategory::Vtables: return mix(theme().surface, theme().mutedText, 0.55);
    default: return mix(theme().surface, theme().mutedText, 0.2);
    }
}

UsageBar::UsageBar() : legend_(new QLabel)
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(kBarMargin, kBarMargin + kBarHeight + 3, kBarMargin, 2);
    layout->addWidget(legend_);
    legend_->setTextFormat(Qt::RichText);
    legend_->setWordWrap(true);
}

void UsageBar::setTotals(const Totals& totals)
{
    parts_.clear();
    total_ = 0;
    for (int category = 0; category < kByteCategoryCount; ++category) {
        if (totals[category] > 0) {
            parts_.emplace_back(totals[category], static_cast<ByteCategory>(category));
            total_ += totals[category];
        }
    }
    std::ranges::sort(parts_, std::greater());
    writeLegend();
    update();
}

void UsageBar::writeLegend()
{
    QStringList entries;
    for (const auto& [bytes, category] : parts_) {
        QString entry = toText(nameOf(category)) + ' ' + toText(formatBytes(bytes));
        entries << html::coloured("■", colourOf(category)) + "&nbsp;" + entry.replace(' ', "&nbsp;");
    }
    legend_->setText(entries.join("&nbsp;&nbsp; "));
}

void UsageBar::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    QRectF box(kBarMargin, kBarMargin, 0, kBarHeight);
    for (const auto& [bytes, category] : parts_) {
        box.setLeft(box.right());
        box.setWidth((width() - 2 * kBarMargin) * static_cast<double>(bytes) / static_cast<double>(total_));
        painter.fillRect(box, colourOf(category));
    }
}

void UsageBar::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange) {
        writeLegend();
    }
    QWidget::changeEvent(event);
}

} // namespace tensorstep::ui
