#include "ui/panels/compare/data_set_views.h"

#include "core/analysis/results/predictions.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QImageReader>
#include <QLabel>
#include <QTableView>

namespace tensorstep::ui {
namespace {

constexpr QSize kGalleryPicture(96, 96);

std::vector<std::string> classLabelsOf(const ComparisonPtr& comparison)
{
    const std::optional<TensorId> scores =
        comparison ? classifierOutputOf(*comparison->a.model, comparison->a.subgraph) : std::nullopt;
    return scores ? labelsFor(*comparison->a.model, *scores) : std::vector<std::string>();
}

QString classTitle(const std::vector<std::string>& labels, int64_t index)
{
    return index < std::ssize(labels) ? toText(labels[index]) : QObject::tr("class %1").arg(index);
}

} // namespace

FlippedGallery::FlippedGallery(const ComparisonRunner& runner)
    : runner_(&runner),
      rows_(new RowModel({tr("Input")}, [this](int row, int, int role) { return cell(row, role); }, this))
{
    nameControl(this, "compareFlipped", tr("Flipped inputs"));
    QListView::setModel(rows_);
    setViewMode(IconMode);
    setResizeMode(Adjust);
    setMovement(Static);
    setFrameShape(NoFrame);
    setIconSize(kGalleryPicture);
    setUniformItemSizes(true);
    setGridSize(kGalleryPicture + QSize(64, 4 * fontMetrics().height()));
    connect(this, &QListView::activated, this,
            [this](const QModelIndex& index) { runner_->openSample(flipped_.at(index.row())); });
}

int FlippedGallery::reload()
{
    rows_->setRowCount(0);
    thumbnails_.clear();
    flipped_.clear();
    labels_ = classLabelsOf(runner_->result());
    if (runner_->result()) {
        std::ranges::copy_if(runner_->result()->samples, std::back_inserter(flipped_), &ComparedSample::isFlipped);
    }
    rows_->setRowCount(static_cast<int>(flipped_.size()));
    return rows_->rowCount();
}

QVariant FlippedGallery::cell(int row, int role) const
{
    const ComparedSample& sample = flipped_.at(row);
    const QString text =
        QString("%1\nA: %2\nB: %3")
            .arg(sample.name.empty() ? tr("The current input") : toText(sample.name),
                 classTitle(labels_, sample.classA.value_or(0)), classTitle(labels_, sample.classB.value_or(0)));
    switch (role) {
    case Qt::DisplayRole: return text;
    case Qt::ToolTipRole: return ui::toolTip(text + '\n' + tr("Double-click to debug this input"));
    case Qt::DecorationRole: return thumbnailOf(row);
    default: return {};
    }
}

QIcon FlippedGallery::thumbnailOf(int row) const
{
    if (!thumbnails_.contains(row)) {
        QImageReader reader(runner_->choice().folder + '/' + QString::fromStdString(flipped_[row].name));
        reader.setAutoTransform(true);
        reader.setScaledSize(reader.size().scaled(kGalleryPicture * devicePixelRatio(), Qt::KeepAspectRatio));
        const QImage picture = reader.read();
        thumbnails_.insert(row, new QIcon(picture.isNull() ? icon("note") : QIcon(QPixmap::fromImage(picture))));
    }
    return *thumbnails_[row];
}

ConfusionView::ConfusionView() : accuracy_(makePlainLabel()), table_(new QTableView)
{
    nameControl(accuracy_, "compareAccuracy", tr("Accuracy"));
    nameControl(table_, "compareConfusion", tr("Confusion matrix"));
    accuracy_->setWordWrap(true);
    accuracy_->setMargin(6);
    table_->verticalHeader()->hide();
    table_->setFrameShape(QFrame::NoFrame);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(accuracy_);
    column->addWidget(table_, 1);
}

void ConfusionView::setComparison(const ComparisonPtr& comparison)
{
    delete table_->model();
    if (!comparison) {
        return;
    }
    const std::vector<std::string> labels = classLabelsOf(comparison);
    const Confusion ofB = confusionOf(*comparison, &ComparedSample::classB, labels);
    const std::optional<double> accuracyA = confusionOf(*comparison, &ComparedSample::classA, labels).accuracy();
    accuracy_->setText(!accuracyA
                           ? tr("Compare a classifier over a folder whose subfolders name the true classes.")
                           : tr("A is right on %1%, and B on %2%. A row is a true class, and a column B's answer.")
                                 .arg(100 * *accuracyA, 0, 'f', 1)
                                 .arg(100 * ofB.accuracy().value_or(0), 0, 'f', 1));
    std::set<int64_t> met;
    for (const auto& [pair, count] : ofB.counts()) {
        met.insert({pair.first, pair.second});
    }
    const std::vector classes(met.begin(), met.end());
    QStringList headers{tr("True class")};
    for (const int64_t index : classes) {
        headers << classTitle(labels, index);
    }
    const auto cell = [=, counts = ofB.counts()](int row, int column, int role) -> QVariant {
        if (column == 0) {
            return role == Qt::DisplayRole ? headers[row + 1] : QVariant();
        }
        const auto found = counts.find({classes[row], classes[column - 1]});
        switch (found == counts.end() ? -1 : role) {
        case Qt::DisplayRole: return QString::number(found->second);
        case Qt::TextAlignmentRole: return Qt::AlignCenter;
        case Qt::BackgroundRole: return mix(theme().surface, row + 1 == column ? theme().done : theme().error, 0.2);
        default: return {};
        }
    };
    auto* rows = new RowModel(headers, cell, table_);
    rows->setRowCount(static_cast<int>(classes.size()));
    table_->setModel(rows);
}

} // namespace tensorstep::ui
