#include "ui/shell/banner.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace tensorstep::ui {

Banner::Banner(const QString& id, QWidget* parent) : QFrame(parent), text_(makePlainLabel()), offer_(new QPushButton)
{
    nameControl(this, id, tr("Message"));
    text_->setWordWrap(true);
    text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    text_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* dismiss = new QToolButton;
    dismiss->setAutoRaise(true);
    dismiss->setIcon(icon("close"));
    nameControl(dismiss, "dismiss", tr("Dismiss"), tr("Dismiss this message"));

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(36, 5, 4, 6);
    layout->addWidget(text_, 1);
    layout->addWidget(offer_);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    connect(offer_, &QPushButton::clicked, this, [this] {
        hide();
        // Taken out first, because it may show another message.
        if (const std::function<void()> accepted = std::exchange(accepted_, {})) {
            accepted();
        }
    });
    hide();
}

void Banner::showMessage(Tone tone, const QString& plain, const QString& offer, std::function<void()> accepted)
{
    constexpr int kLongest = 900;
    tone_ = tone;
    text_->setText(plain.size() > kLongest ? plain.left(kLongest) + "…" : plain);
    offer_->setText(offer);
    offer_->setVisible(!offer.isEmpty());
    accepted_ = std::move(accepted);
    show();
    update();
}

void Banner::dismissNote()
{
    if (tone_ == Tone::Note) {
        hide();
    }
}

QString Banner::message() const
{
    return isHidden() ? QString() : text_->text();
}

void Banner::paintEvent(QPaintEvent* /*event*/)
{
    constexpr std::array kColours{&Theme::accent, &Theme::warning, &Theme::error};
    constexpr std::array kIcons{"note", "warning", "error"};
    const auto tone = static_cast<size_t>(tone_);
    QPainter painter(this);
    painter.fillRect(rect(), mix(theme().surface, theme().*kColours[tone], 0.12));
    painter.fillRect(0, height() - 1, width(), 1, mix(theme().surface, theme().*kColours[tone], 0.4));
    icon(kIcons[tone], kColours[tone]).paint(&painter, {10, 8, 18, 18});
}

} // namespace tensorstep::ui
