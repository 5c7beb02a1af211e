#include "ui/shell/welcome_page.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/shell/file_actions.h"

#include <QAbstractButton>
#include <QFileInfo>
#include <QLabel>
#include <QPainter>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

constexpr int kRecentShown = 4;

/// A button with a title and a line of explanation.
class Card : public QAbstractButton {
public:
    Card(const QString& id, const QIcon& picture, QString title, QString detail)
        : title_(std::move(title)), detail_(std::move(detail))
    {
        nameControl(this, id, title_, ui::toolTip(detail_));
        setIcon(picture);
        setCursor(Qt::PointingHandCursor);
        setAttribute(Qt::WA_Hover);
        setFocusPolicy(Qt::TabFocus);
        setMinimumWidth(100);
    }

    QSize sizeHint() const override { return {380, 2 * fontMetrics().height() + 26}; }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(underMouse() || hasFocus() ? theme().accent : theme().border);
        painter.setBrush(isDown() ? theme().selection : theme().surface);
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
        icon().paint(&painter, {14, height() / 2 - 11, 22, 22});

        const QRect text = rect().adjusted(50, 11, -12, -11);
        painter.setPen(theme().mutedText);
        painter.drawText(text, Qt::AlignBottom, fontMetrics().elidedText(detail_, Qt::ElideMiddle, text.width()));
        QFont bold = font();
        bold.setBold(true);
        painter.setFont(bold);
        painter.setPen(theme().text);
        painter.drawText(text, Qt::AlignTop, painter.fontMetrics().elidedText(title_, Qt::ElideMiddle, text.width()));
    }

private:
    QString title_;
    QString detail_;
};

QLabel* makeLine(const QString& text, double scale, QPalette::ColorRole role)
{
    QLabel* label = makePlainLabel(text);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setBold(role == QPalette::WindowText);
    label->setFont(font);
    label->setForegroundRole(role);
    return label;
}

} // namespace

WelcomePage::WelcomePage(FileActions& files) : files_(&files), recent_(new QVBoxLayout)
{
    nameControl(this, "welcome", tr("Welcome"));
    auto* logo = new QLabel;
    logo->setPixmap(icon("tensorstep").pixmap(64));
    auto* words = new QVBoxLayout;
    words->addWidget(makeLine("TensorStep", 2.4, QPalette::WindowText));
    words->addWidget(makeLine(tr("See a TensorFlow Lite model, step through it, and find the node that goes wrong."),
                              1.1, QPalette::PlaceholderText));
    auto* header = new QHBoxLayout;
    header->addWidget(logo);
    header->addSpacing(10);
    header->addLayout(words, 1);

    auto* open = new Card("welcomeOpen", icon("open", &Theme::accent), tr("Open a model…"),
                          tr("Or drop a .tflite file anywhere in this window"));
    connect(open, &Card::clicked, files_, &FileActions::askAndOpen);
    auto* own = new QVBoxLayout;
    own->addWidget(makeLine(tr("Your models"), 1.1, QPalette::WindowText));
    own->addWidget(open);
    own->addLayout(recent_);
    own->addStretch();
    auto* columns = new QHBoxLayout;
    columns->addLayout(own, 1);
    columns->addSpacing(24);
    columns->addLayout(makeSamples(), 1);

    auto* page = new QVBoxLayout;
    page->addStretch(2);
    page->addLayout(header);
    page->addSpacing(32);
    page->addLayout(columns);
    page->addStretch(3);
    auto* centred = new QHBoxLayout(this);
    centred->addStretch();
    centred->addLayout(page);
    centred->addStretch();
    centred->setSizeConstraint(QLayout::SetNoConstraint);
    setMinimumSize(200, 120);
}

QVBoxLayout* WelcomePage::makeSamples()
{
    auto* column = new QVBoxLayout;
    column->addWidget(makeLine(tr("Samples"), 1.1, QPalette::WindowText));
    const auto add = [&](const QString& model, const QString& input, const QIcon& symbol, const QString& title,
                         const QString& detail) {
        auto* card = new Card(model, symbol, title, detail);
        connect(card, &Card::clicked, this, [=, this] { files_->openSample(model + ".tflite", input); });
        column->addWidget(card);
    };
    add("shapes_float", "circle.png", icon("run", &Theme::done), tr("Shape classifier, float"),
        tr("Press F10 to step, and watch feature maps appear"));
    add("shapes_int8", "circle.png", icon("run", &Theme::done), tr("Shape classifier, int8"),
        tr("The same network quantized: scales and zero points"));
    add("shapes_outlier_int8", "triangle.png", icon("error", &Theme::error), tr("Shape classifier, broken"),
        tr("It lost its accuracy in int8. Press F7 to see why."));
    add("tone_detector", "three_tones.wav", icon("again", &Theme::accent), tr("Streaming tone detector"),
        tr("A recording, frame by frame, with its state fed back"));
    add("flex_and_custom", {}, icon("flex", &Theme::flex), tr("Flex and custom operators"),
        tr("See what a stock runtime lacks, and get past it"));
    column->addStretch();
    return column;
}

void WelcomePage::showEvent(QShowEvent* event)
{
    while (const QLayoutItem* item = recent_->takeAt(0)) {
        delete item->widget();
        delete item;
    }
    for (const QString& path : FileActions::recentFiles().mid(0, kRecentShown)) {
        const QFileInfo file(path);
        auto* card = new Card("welcomeRecent", icon("restart", &Theme::mutedText),
                              toText(file.fileName().toStdString()), toText(file.path().toStdString()));
        connect(card, &Card::clicked, this, [this, path] { files_->open(path); });
        recent_->addWidget(card);
    }
    QWidget::showEvent(event);
}

} // namespace tensorstep::ui
