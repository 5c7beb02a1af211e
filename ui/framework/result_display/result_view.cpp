#include "ui/framework/result_display/result_view.h"

#include "ui/framework/result_display/result_choices.h"
#include "ui/framework/result_display/result_picture.h"
#include "ui/framework/session/selection.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTreeWidget>

namespace tensorstep::ui {
namespace {

enum ResultColumn : uint8_t { IndexColumn, LabelColumn, ValueColumn };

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

QStringList headersFor(ResultKind kind)
{
    switch (kind) {
    case ResultKind::Boxes: return {QObject::tr("Class"), QObject::tr("Box"), QObject::tr("Score")};
    case ResultKind::Keypoints: return {QObject::tr("Index"), QObject::tr("Keypoint"), QObject::tr("Score")};
    case ResultKind::Mask: return {QObject::tr("Class"), QObject::tr("Region"), QObject::tr("Area")};
    default: return {QObject::tr("Index"), QObject::tr("Highest first"), QObject::tr("Value")};
    }
}

} // namespace

ResultView::ResultView(const QString& id, const ResultChoices& choices, Selection* selection)
    : split_(new QSplitter), picture_(new ResultPicture(shown_)), list_(new QTreeWidget), note_(makePlainLabel())
{
    setObjectName(id + "Result");
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    nameControl(picture_, id + "Picture", tr("Picture with the result"),
                tr("The wheel zooms, dragging pans, and a double click fits"));
    nameControl(list_, id + "Rows", tr("Result"));
    styleAsTable(list_);
    list_->setMinimumSize(40, 40);
    list_->setColumnCount(3);
    list_->setSelectionMode(QAbstractItemView::SingleSelection);
    list_->setItemDelegateForColumn(LabelColumn, new BarDelegate(shown_.rows, list_));
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list_->header()->setSectionResizeMode(LabelColumn, QHeaderView::Stretch);
    nameControl(note_, id + "Note", tr("Note"));
    note_->setWordWrap(true);
    note_->setMargin(6);
    note_->setForegroundRole(QPalette::PlaceholderText);
    split_->addWidget(picture_);
    split_->addWidget(list_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(split_, 1);
    layout->addWidget(note_);

    const auto rowOf = [this](QTreeWidgetItem* item) { return &shown_.rows[list_->indexOfTopLevelItem(item)]; };
    const auto select = [this, selection, rowOf](QTreeWidgetItem* item) {
        if (selection != nullptr) {
            selection->selectTensor({shown_.subgraph, shown_.result.tensors[0]}, rowOf(item)->element);
        }
    };
    connect(list_, &QTreeWidget::itemClicked, this, select);
    connect(list_, &QTreeWidget::itemActivated, this, select);
    connect(list_, &QTreeWidget::itemSelectionChanged, this, [this, rowOf] {
        const QList<QTreeWidgetItem*> chosen = list_->selectedItems();
        picture_->mark(chosen.isEmpty() ? nullptr : rowOf(chosen.front()));
    });
    const auto takeOpacity = [this, &choices] { picture_->setMaskOpacity(choices.maskOpacity()); };
    connect(&choices, &ResultChoices::opacityChanged, this, takeOpacity);
    takeOpacity();
    showResult({});
}

void ResultView::showResult(ShownResult shown)
{
    const bool looksAlike = shown.image.size() == shown_.image.size() && shown.result.kind == shown_.result.kind &&
                            shown.rows.empty() == shown_.rows.empty();
    list_->clear();
    shown_ = std::move(shown);
    list_->setHeaderLabels(headersFor(shown_.result.kind));
    for (const ResultRow& row : shown_.rows) {
        auto* item = new QTreeWidgetItem(list_, {row.index, row.label, row.value});
        item->setToolTip(LabelColumn, ui::toolTip(row.label));
        item->setForeground(IndexColumn, theme().mutedText);
        for (const ResultColumn column : {IndexColumn, ValueColumn}) {
            item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        }
    }
    list_->setVisible(!shown_.rows.empty());
    picture_->setVisible(!shown_.image.isNull());
    picture_->reload();
    split_->setVisible(!shown_.rows.empty() || !shown_.image.isNull());
    note_->setText(shown_.note);
    note_->setAlignment(split_->isHidden() ? Qt::AlignCenter : Qt::AlignLeft);
    note_->setVisible(!shown_.note.isEmpty());
    if (!looksAlike) {
        arrange();
    }
}

void ResultView::resizeEvent(QResizeEvent* event)
{
    QWidget::resizeEvent(event);
    arrange();
}

/// The rows go beside the picture or below it, whichever leaves that larger.
void ResultView::arrange()
{
    constexpr int kRowsWidth = 250;
    constexpr int kRowsHeight = 150;
    const bool rowsMatterMost = shown_.result.kind == ResultKind::Classes || shown_.result.kind == ResultKind::Values;
    const auto roomIn = [&](int length, int rows) {
        return rowsMatterMost ? length / 2 : std::max(length - rows, length * 3 / 5);
    };
    const QSize beside = shown_.image.size().scaled(roomIn(width(), kRowsWidth), height(), Qt::KeepAspectRatio);
    const QSize above = shown_.image.size().scaled(width(), roomIn(height(), kRowsHeight), Qt::KeepAspectRatio);
    if (beside.width() >= above.width()) {
        const int taken = rowsMatterMost ? beside.width() : roomIn(width(), kRowsWidth);
        split_->setOrientation(Qt::Horizontal);
        split_->setSizes({taken, width() - taken});
    } else {
        split_->setOrientation(Qt::Vertical);
        split_->setSizes({above.height(), height() - above.height()});
    }
}

} // namespace tensorstep::ui
