#include "ui/panels/graph/picture_dialog.h"

#include "ui/framework/widgets/controls.h"
#include "ui/graph/export/writers.h"
#include "ui/graph/graph_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace tensorstep::ui {
namespace {

constexpr double kSlideAspect = 16.0 / 9;
/// In points: a slide is 7.5 inches high, and A4 is 297 mm.
constexpr double kSlideHeight = 540;
constexpr double kA4Height = 842;
constexpr double kLeastReadablePoints = 7;

/// Shows where an image is transparent.
QPixmap overChequers(const QImage& image)
{
    QPixmap shown(image.size());
    shown.fill(theme().surface);
    QPainter painter(&shown);
    constexpr int kSide = 10;
    for (int y = 0; y < image.height(); y += kSide) {
        for (int x = y % (2 * kSide); x < image.width(); x += 2 * kSide) {
            painter.fillRect(x, y, kSide, kSide, theme().window);
        }
    }
    painter.drawImage(0, 0, image);
    painter.setPen(theme().border);
    painter.drawRect(image.rect().adjusted(0, 0, -1, -1));
    return shown;
}

} // namespace

PictureDialog::PictureDialog(GraphView& view)
    : QDialog(&view),
      model_(view.canvas().scene()->model),
      subgraph_(view.canvas().scene()->options.subgraph),
      settings_(view.settings()),
      style_{.aspect = kSlideAspect, .hasRunMarks = false, .hasLegend = view.settings().legend},
      isDark_(theme().dark),
      preview_(new QLabel),
      size_(makePlainLabel()),
      outlets_(new QWidget)
{
    // What is kept by box belongs to the view's layout.
    const Decoration& shown = view.canvas().decoration();
    decoration_ = {shown.snapshot, shown.support, shown.overlay, shown.breakpoints};
    setObjectName("pictureDialog");
    setWindowTitle(tr("Picture for a Slide or Paper"));
    setAttribute(Qt::WA_DeleteOnClose);
    nameControl(preview_, "picturePreview", tr("Preview"));
    preview_->setAlignment(Qt::AlignCenter);
    preview_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    size_->setObjectName("pictureSize");
    size_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    auto* outlets = new QHBoxLayout(outlets_);
    outlets->setContentsMargins({});
    const auto addOutlet = [&](const char* id, const QString& text, const QString& tip, auto requested) {
        auto* button = new QPushButton(text);
        nameControl(button, id, tip);
        connect(button, &QPushButton::clicked, this, [this, requested] { emit(this->*requested)(picture_); });
        outlets->addWidget(button);
        return button;
    };
    addOutlet("copyPicture", tr("&Copy"), tr("Copy as an image"), &PictureDialog::copyRequested);
    QPushButton* save =
        addOutlet("savePicture", tr("&Save…"), tr("Save as PNG, SVG or PDF"), &PictureDialog::saveRequested);
    auto* cancel = new QPushButton(tr("Cancel"));
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(size_, 1);
    bottom->addWidget(outlets_);
    bottom->addWidget(cancel);
    auto* column = new QVBoxLayout(this);
    column->addLayout(makeChoices());
    column->addWidget(preview_, 1);
    column->addLayout(bottom);
    save->setDefault(true);
    connect(&job_, &Job::failed, size_, &QLabel::setText);
    resize(QSize(1040, 690).boundedTo(view.window()->size()));
}

QBoxLayout* PictureDialog::makeChoices()
{
    auto* row = new QHBoxLayout;
    auto* shape = new QComboBox;
    nameControl(shape, "pictureShape", tr("Shape"), tr("Wrap a long graph into columns that fill this shape"));
    shape->addItem(tr("Slide, 16:9"), kSlideAspect);
    shape->addItem(tr("Slide, 4:3"), 4.0 / 3);
    shape->addItem(tr("Page, A4"), kPageAspect);
    shape->addItem(tr("Not wrapped"), 0.0);
    connect(shape, &QComboBox::currentIndexChanged, this, [this, shape] {
        style_.aspect = shape->currentData().toDouble();
        redraw();
    });
    row->addWidget(shape);
    const auto addChoice = [&](const char* id, const QString& text, const QString& tip, bool& choice) {
        auto* box = new QCheckBox(text);
        nameControl(box, id, QString(text).remove('&'), tip);
        box->setChecked(choice);
        connect(box, &QCheckBox::toggled, this, [this, &choice](bool isChecked) {
            choice = isChecked;
            redraw();
        });
        row->addWidget(box);
    };
    addChoice("pictureMarks", tr("&Run marks"), tr("Show what has run, what is next, and breakpoints"),
              style_.hasRunMarks);
    addChoice("pictureLegend", tr("&Legend"), tr("Explain the colours"), style_.hasLegend);
    addChoice("pictureTransparent", tr("&Transparent"), tr("Leave out the background"), style_.isTransparent);
    addChoice("pictureDark", tr("&Dark"), tr("Use colours for a dark background"), isDark_);
    addChoice("pictureWeights", tr("&Weights"), tr("Show each node's constants"), settings_.weights);
    addChoice("pictureGroups", tr("&Groups"), tr("Gather nodes by name, and fold what repeats"),
              settings_.groupByStructure);
    addChoice("pictureHorizontal", tr("&Horizontal"), tr("Run from left to right, in rows"), settings_.horizontal);
    row->addStretch();
    return row;
}

void PictureDialog::resizeEvent(QResizeEvent* /*event*/)
{
    redraw();
}

void PictureDialog::redraw()
{
    style_.theme = isDark_ ? &Theme::night() : &Theme::light();
    LayoutSettings settings = settings_;
    if (settings.groupByStructure != viewIsGrouped_) {
        // They are numbers of the other kind of group.
        settings.collapsed.clear();
    }
    outlets_->setEnabled(false);
    size_->setText(tr("Drawing…"));
    job_.start(
        [model = model_, subgraph = subgraph_, settings, decoration = decoration_, style = style_,
         room = preview_->size() * devicePixelRatio()](const CancelFlag& cancel) {
            Picture picture =
                Picture::whole(layOutSubgraph(model, subgraph, settings, cancel), decoration, style, cancel);
            QImage image = previewOf(picture, room);
            return std::pair(std::move(picture), std::move(image));
        },
        [this](std::pair<Picture, QImage> drawn) { showPicture(std::move(drawn.first), drawn.second); });
}

void PictureDialog::showPicture(Picture picture, const QImage& image)
{
    picture_ = std::move(picture);
    QPixmap shown = overChequers(image);
    shown.setDevicePixelRatio(devicePixelRatio());
    preview_->setPixmap(shown);
    const layout::Rect page = picture_.page();
    QString text = tr("%L1 × %L2 at 100 %").arg(qRound(page.width())).arg(qRound(page.height()));
    if (style_.aspect > 0) {
        const double scale = (style_.aspect > 1 ? kSlideHeight : kA4Height) / page.height();
        const double points = scale * graphFont(TextStyle::Title).pixelSize();
        text += tr(" · operator names are %1 pt when it fills the %2")
                    .arg(points, 0, 'f', 1)
                    .arg(style_.aspect > 1 ? tr("slide") : tr("page"));
        if (points < kLeastReadablePoints && !settings_.groupByStructure) {
            text += tr(" · Groups may make them larger");
        }
    }
    size_->setText(text);
    outlets_->setEnabled(true);
}

} // namespace tensorstep::ui
