#include "ui/framework/tensor_display/tensor_cards.h"

#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/tensor_display/shown_tensor.h"
#include "ui/framework/tensor_display/tensor_picture.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/text.h"
#include "ui/framework/widgets/value_text.h"

#include <QPainter>

namespace tensorstep::ui {
namespace {

/// Centred on a plate, which is all there is of a tensor without a picture.
QIcon plated(const QImage& thumbnail, QSize size, double pixelRatio)
{
    QPixmap plate(size * pixelRatio);
    plate.fill(theme().window);
    QPainter(&plate).drawImage((plate.width() - thumbnail.width()) / 2, (plate.height() - thumbnail.height()) / 2,
                               thumbnail);
    plate.setDevicePixelRatio(pixelRatio);
    QIcon picture(plate);
    picture.addPixmap(plate, QIcon::Selected);
    return picture;
}

QImage thumbnailOf(const Snapshot& snapshot, const TensorValue& shown, QSize size)
{
    if (const std::optional<Photograph> photograph = Photograph::of(snapshot, shown.id, shown.value)) {
        return photograph->image.scaled(size, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    }
    return renderThumbnail(shown.value, shown.mapping, size, roleOf(*snapshot.model, shown.id));
}

} // namespace

TensorCards::TensorCards(Session& session, bool tiles) : session_(&session)
{
    setFrameShape(QFrame::NoFrame);
    setIconSize(tiles ? QSize(72, 56) : QSize(48, 36));
    if (tiles) {
        setViewMode(QListView::IconMode);
        setMovement(QListView::Static);
        setResizeMode(QListView::Adjust);
        setGridSize({80, iconSize().height() + 2 * fontMetrics().height() + 12});
    }
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    const auto select = [this](const QModelIndex& index) { session_->selection().selectTensor(shown_[index.row()]); };
    connect(this, &QListWidget::clicked, this, select);
    connect(this, &QListWidget::activated, this, select);
    connect(&job_, &Job::failed, session_, &Session::reportError);
}

void TensorCards::showCards(std::vector<Card> cards)
{
    const auto fill = [cards = std::move(cards), source = session_->values(), tiles = viewMode() == QListView::IconMode,
                       size = iconSize() * devicePixelRatioF()](const CancelFlag& cancel) {
        // Digests read every element, which would page a huge weight in.
        constexpr int64_t kLargestDigested = 16 << 20;
        const Model& model = *source.snapshot().model;
        std::vector<Filled> filled;
        for (const Card& card : cards) {
            cancel.throwIfRequested();
            const TensorValue shown = source.describe(card.id, cancel);
            const QString name = portTitle(model, card.id);
            if (!shown.value) {
                filled.push_back({card, tr("no value"), name + "\n" + shown.absence});
                continue;
            }
            const QString type = typeAndShape(shown.value.type(), shown.value.shape());
            const QString digest =
                shown.value.count() <= kLargestDigested ? valueDigest(shown.value, shown.mapping) : type;
            filled.push_back({card, (tiles ? tensorNumber(card.id) : digest) + (shown.edited ? tr(", edited") : ""),
                              QStringList{name, type, digest}.join('\n'), thumbnailOf(source.snapshot(), shown, size)});
        }
        return filled;
    };
    job_.start(fill, [this](const std::vector<Filled>& filled) { display(filled); });
}

void TensorCards::forget()
{
    job_.cancel();
    display({});
}

void TensorCards::display(const std::vector<Filled>& cards)
{
    while (count() > std::ssize(cards)) {
        delete takeItem(count() - 1);
    }
    shown_.clear();
    for (const Filled& filled : cards) {
        const auto row = static_cast<int>(shown_.size());
        shown_.push_back(filled.card.id);
        QListWidgetItem* entry = row < count() ? item(row) : new QListWidgetItem(this);
        entry->setText(filled.card.title + "\n" + filled.digest);
        entry->setToolTip(ui::toolTip(filled.tip));
        entry->setIcon(plated(filled.thumbnail, iconSize(), devicePixelRatioF()));
    }
}

} // namespace tensorstep::ui
