#include "ui/panels/outputs/result_view.h"

#include "ui/framework/session/selection.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTreeWidget>

namespace tensorstep::ui {
namespace {

enum Column : uint8_t { Index, Label, Value };

/// Paints a row's bar behind its label, so that both fit a narrow dock.
class BarDelegate : public QStyledItemDelegate {
public:
    BarDelegate(const std::vector<ResultRow>& rows, QObject* parent) : QStyledItemDelegate(parent), rows_(&rows) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        constexpr double kShortest = 3;
        QStyledItemDelegate::paint(painter, option, index);
        const ResultRow& row = (*rows_)[index.row()];
        if (!row.colour.isValid()) {
            return;
        }
        QRectF bar = QRectF(option.rect).adjusted(0, 2, 0, -2);
        bar.setWidth(std::max(kShortest, row.share > 0 ? bar.width() * std::min(row.share, 1.0) : 0));
        QColor tint = row.colour;
        tint.setAlphaF(0.3F);
        painter->fillRect(bar, tint);
        painter->fillRect(QRectF(bar.topLeft(), QSizeF(kShortest, bar.height())), row.colour);
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        return QStyledItemDelegate::sizeHint(option, index).expandedTo({0, option.fontMetrics.height() + 8});
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        // Clears the solid start of the bar.
        option->text.prepend(' ');
    }

private:
    const std::vector<ResultRow>* rows_;
};

QStringList headersFor(OutputResult::Kind kind)
{
    switch (kind) {
    case OutputResult::Kind::Boxes: return {QObject::tr("Class"), QObject::tr("Box"), QObject::tr("Score")};
    case OutputResult::Kind::Mask: return {QObject::tr("Class"), QObject::tr("Region"), QObject::tr("Area")};
    default: return {QObject::tr("Index"), QObject::tr("Highest first"), QObject::tr("Value")};
    }
}

} // namespace

ResultView::ResultView(Selection& selection)
    : picture_(new PictureView), list_(new QTreeWidget), note_(makePlainLabel())
{
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    nameControl(picture_, "outputPicture", tr("Input image with the result"));
    picture_->setContentsMargins(6, 6, 6, 6);
    nameControl(list_, "outputRows", tr("Result"));
    styleAsTable(list_);
    list_->setColumnCount(3);
    list_->setItemDelegateForColumn(Label, new BarDelegate(rows_, list_));
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list_->header()->setSectionResizeMode(Label, QHeaderView::Stretch);
    nameControl(note_, "outputNote", tr("Note"));
    note_->setWordWrap(true);
    note_->setMargin(6);
    note_->setForegroundRole(QPalette::PlaceholderText);

    auto* text = new QVBoxLayout;
    text->setContentsMargins(0, 0, 4, 0);
    text->addWidget(list_, 1);
    text->addWidget(note_);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(picture_);
    layout->addLayout(text, 1);

    const auto select = [this, &selection](QTreeWidgetItem* item) {
        const ResultRow& row = rows_[list_->indexOfTopLevelItem(item)];
        selection.selectTensor(row.tensor, row.element);
    };
    connect(list_, &QTreeWidget::itemClicked, this, select);
    connect(list_, &QTreeWidget::itemActivated, this, select);
    showResult({});
}

void ResultView::showResult(OutputResult result)
{
    list_->clear();
    rows_ = std::move(result.rows);
    list_->setHeaderLabels(headersFor(result.kind));
    for (const ResultRow& row : rows_) {
        auto* item = new QTreeWidgetItem(list_, {row.index, row.label, row.value});
        item->setToolTip(Label, ui::toolTip(row.label));
        item->setForeground(Index, theme().mutedText);
        for (const Column column : {Index, Value}) {
            item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        }
    }
    list_->setVisible(!rows_.empty());
    note_->setText(result.note);
    note_->setAlignment(rows_.empty() ? Qt::AlignCenter : Qt::AlignLeft);
    note_->setVisible(!result.note.isEmpty());
    picture_->setVisible(!result.image.isNull());
    picture_->setPicture(std::move(result.image), std::move(result.mask), std::move(result.boxes));
    fitPicture();
}

void ResultView::resizeEvent(QResizeEvent* event)
{
    QWidget::resizeEvent(event);
    fitPicture();
}

/// The picture goes beside the rows in a wide dock and above them in a tall one, and takes at most half.
void ResultView::fitPicture()
{
    const bool wide = width() >= height();
    const QSize room = wide ? QSize(width() / 2, height()) : QSize(width(), height() / 2);
    const QSize fitted = picture_->image().size().scaled(room, Qt::KeepAspectRatio);
    auto* box = qobject_cast<QBoxLayout*>(layout());
    box->setDirection(wide ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    box->setStretch(0, wide ? fitted.width() : fitted.height());
    box->setStretch(1, std::max(1, wide ? width() - fitted.width() : height() - fitted.height()));
}

} // namespace tensorstep::ui
