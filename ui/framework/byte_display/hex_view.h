#pragma once

#include "core/base/bytes.h"
#include "ui/framework/widgets/wide_scroll_area.h"

#include <functional>
#include <memory>

namespace tensorstep::ui {

/// Half-open, counted from the first byte shown.
struct ByteRange {
    int64_t begin = 0;
    int64_t end = 0;

    int64_t size() const { return end - begin; }
    bool contains(int64_t offset) const { return offset >= begin && offset < end; }
    bool operator==(const ByteRange&) const = default;
};

/// Bytes as numbers and as text. It reads only those on screen.
class HexView : public WideScrollArea {
public:
    /// The bytes from one on that have the same ground; an invalid colour for none.
    struct Tint {
        int64_t end = 0;
        QColor colour;
    };

    HexView();

    /// `owner` keeps the bytes alive. The margin calls the first one `base`. The position stays while the size does.
    void setBytes(ByteSpan bytes, std::shared_ptr<const void> owner, int64_t base);
    void setDecimal(bool decimal);
    /// Scrolls to its start, unless it holds the cursor.
    void select(ByteRange range);
    /// As if the user clicked the byte with this number in the margin, typed as "4096" or "0x1000". Fails without one.
    void goTo(const QString& text);

    ByteSpan bytes() const { return bytes_; }
    ByteRange selection() const { return selection_; }
    /// In the viewport. The byte is on screen.
    QRect boxOf(int64_t offset) const;
    /// "b7 66 65 3f" or "183 102 101 63". Fails when there are too many.
    QString textOf(ByteRange range) const;
    /// As in the margin.
    QString offsetText(int64_t offset) const;

    std::function<Tint(int64_t)> tintAt;
    std::function<void(std::optional<int64_t>)> hovered;
    /// The user has put the cursor on a byte, which is then all that is selected.
    std::function<void(int64_t)> chosen;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    void measure();
    QString byteText(int64_t offset) const;
    std::optional<int64_t> offsetAt(QPoint pixel) const;
    void moveTo(int64_t offset, bool extend);
    void paintByte(QPainter& painter, int64_t offset, const QColor& tint, bool endsRun) const;

    ByteSpan bytes_;
    std::shared_ptr<const void> owner_;
    int64_t base_ = 0;
    bool decimal_ = false;
    int64_t perRow_ = 16;
    int marginDigits_ = 4;
    /// In pixels.
    QSize character_{1, 1};
    int byteWidth_ = 1;
    int bytesLeft_ = 0;
    int textLeft_ = 0;
    ByteRange selection_;
    int64_t cursor_ = -1;
    int64_t anchor_ = 0;
};

} // namespace tensorstep::ui
