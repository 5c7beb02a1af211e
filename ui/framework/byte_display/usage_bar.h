#pragma once

#include "core/model/byte_map.h"

#include <QWidget>

class QLabel;

namespace tensorstep::ui {

QColor colourOf(ByteCategory category);

/// A file's bytes by category, as one divided bar over a legend.
class UsageBar : public QWidget {
public:
    using Totals = std::array<int64_t, kByteCategoryCount>;

    UsageBar();

    void setTotals(const Totals& totals);

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void writeLegend();

    /// The largest first, without the empty.
    std::vector<std::pair<int64_t, ByteCategory>> parts_;
    int64_t total_ = 0;
    QLabel* legend_;
};

} // namespace tensorstep::ui
