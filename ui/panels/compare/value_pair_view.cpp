#include "ui/panels/compare/value_pair_view.h"

#include "ui/framework/tensor_display/image_canvas.h"
#include "ui/framework/theme/theme.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/plot.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QEvent>
#include <QHeaderView>
#include <QLabel>
#include <QSplitter>
#include <QStackedWidget>
#include <QTableView>

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int64_t kPageElements = int64_t{1} << 20;
constexpr int64_t kMostPoints = 4000;

ShownTensorPtr shownAs(const Comparison& comparison, const ComparisonRow& row, const Tensor& real,
                       const CancelFlag& cancel)
{
    auto shown = std::make_shared<ShownTensor>();
    shown->model = comparison.a.model;
    shown->id = row.id();
    shown->role = roleOf(*shown->model, shown->id);
    shown->value = real;
    shown->numbers = RealNumbers(real, {});
    shown->estimate = computeStatistics(shown->numbers, cancel);
    return shown;
}

/// Of each stretch of a long tensor, the value furthest from zero, so that no spike is lost.
PlotSeries lineOf(const RealNumbers& numbers)
{
    PlotSeries series;
    const int64_t count = numbers.value().count();
    const int64_t stretch = (count + kMostPoints - 1) / kMostPoints;
    for (int64_t i = 0; i < count; ++i) {
        const double value = std::isfinite(numbers.at(i)) ? numbers.at(i) : 0;
        if (i % stretch == 0) {
            series.x.push_back(static_cast<double>(i));
            series.y.push_back(value);
        } else if (std::abs(value) > std::abs(series.y.back())) {
            series.y.back() = value;
        }
    }
    return series;
}

QString pairSummaryOf(const Comparison& comparison, const ComparisonRow& row, const Difference& difference)
{
    const NodeId node{row.subgraph, row.node};
    return QObject::tr("%1 · t%2 · SNR %3 · cosine %4 · largest error %5")
        .arg(row.node < 0 ? QObject::tr("Input") : nodeTitle(*comparison.a.model, node), QString::number(row.tensor),
             QString::fromStdString(formatSnr(difference.snrDb())), QString::number(difference.cosine(), 'f', 4),
             QString::number(difference.maxAbs(), 'g', 4));
}

} // namespace

struct ValuePairView::Values {
    /// Runs both sides up to the row.
    static std::shared_ptr<const Values> load(const ComparisonRequest& request, const Comparison& comparison,
                                              const ComparisonRow& row, int64_t invocation, const CancelFlag& cancel)
    {
        const auto [a, b] = valuesOfRow(request, comparison, row, invocation, cancel);
        require(a.value() && b.value() && a.value().count() == b.value().count() && a.value().count() > 0,
                "On the current input, A and B have no values of one size here.");
        require(isNumeric(a.value().type()), "A tensor of {} has no numbers to show.", a.value().type());
        const Tensor realA = a.mapping().dequantize(a.value());
        const Tensor realB = b.mapping().dequantize(b.value()).reshaped(realA.shape());
        Tensor error = Tensor::uninitialized(DataType::Float32, realA.shape());
        const std::span<float> errors = error.mutableValues<float>();
        const RealNumbers numbersA(realA, {});
        const RealNumbers numbersB(realB, {});
        for (int64_t i = 0; i < realA.count(); ++i) {
            errors[i] = static_cast<float>(numbersB.at(i) - numbersA.at(i));
        }
        auto values = std::make_shared<Values>();
        values->sides = {shownAs(comparison, row, realA, cancel), shownAs(comparison, row, realB, cancel),
                         shownAs(comparison, row, error, cancel)};
        values->arrangement = usualArrangement(realA.shape(), values->sides[0]->role);
        for (size_t side = 0; values->arrangement.mode == ImageMode::Line && side < kSides; ++side) {
            values->lines.push_back(lineOf(values->sides.at(side)->numbers));
        }
        Difference difference;
        difference.add(a, b, cancel);
        values->summary = pairSummaryOf(comparison, row, difference);
        return values;
    }

    const Statistics& errors() const { return sides.back()->estimate; }
    double largestError() const { return std::max(-errors().min, errors().max); }
    int64_t worstElement() const
    {
        const int64_t finite = -errors().min > errors().max ? errors().minAt : errors().maxAt;
        return errors().nonFiniteAt.empty() ? std::max<int64_t>(finite, 0) : errors().nonFiniteAt.front();
    }

    std::array<ShownTensorPtr, kSides> sides;
    Arrangement arrangement;
    /// Only for a tensor that is drawn as lines.
    std::vector<PlotSeries> lines;
    QString summary;
};

ValuePairView::ValuePairView(const ComparisonRunner& runner)
    : runner_(&runner),
      title_(makePlainLabel()),
      message_(makePlainLabel()),
      pages_(new QStackedWidget),
      pictures_(new QStackedWidget),
      lines_(new Plot),
      table_(new QTableView)
{
    title_->setObjectName("pairTitle");
    title_->setContentsMargins(8, 5, 8, 5);
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QFont bold = title_->font();
    bold.setBold(true);
    title_->setFont(bold);
    message_->setObjectName("pairMessage");
    message_->setAlignment(Qt::AlignCenter);
    message_->setWordWrap(true);
    message_->setForegroundRole(QPalette::PlaceholderText);
    nameControl(lines_, "pairLines", tr("A, B and their difference"));
    pictures_->addWidget(makePictures());
    pictures_->addWidget(lines_);
    makeTable();

    auto* split = new QSplitter;
    split->addWidget(pictures_);
    split->addWidget(table_);
    split->setSizes({7000, 3000});
    pages_->addWidget(message_);
    pages_->addWidget(split);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(title_);
    column->addWidget(pages_, 1);

    connect(&job_, &Job::failed, this, &ValuePairView::showMessage);
    connect(lines_, &Plot::clicked, this, [this](double x) { showElement(std::llround(x)); });
}

QWidget* ValuePairView::makePictures()
{
    auto* box = new QWidget;
    auto* grid = new QGridLayout(box);
    grid->setContentsMargins({});
    grid->setSpacing(2);
    grid->setRowStretch(1, 1);
    const QStringList ids{"pairImageA", "pairImageB", "pairImageDifference"};
    const QStringList names{tr("A as an image"), tr("B as an image"), tr("The difference as an image")};
    for (int side = 0; side < ids.size(); ++side) {
        QLabel* caption = captions_.at(side) = makePlainLabel();
        ImageCanvas* canvas = canvases_.at(side) = new ImageCanvas;
        caption->setAlignment(Qt::AlignCenter);
        caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        nameControl(canvas, ids[side], names[side]);
        canvas->chosen = [this](int64_t element) { showElement(element); };
        grid->addWidget(caption, 0, side);
        grid->addWidget(canvas, 1, side);
        grid->setColumnStretch(side, 1);
    }
    return box;
}

void ValuePairView::makeTable()
{
    elements_ = new RowModel(
        {tr("Element"), tr("A"), tr("B"), tr("B − A")},
        [this](int row, int column, int role) { return cell(row, column, role); }, this);
    nameControl(table_, "pairTable", tr("A, B and their difference, by element"));
    table_->setModel(elements_);
    table_->setFrameShape(QFrame::NoFrame);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->horizontalHeader()->setHighlightSections(false);
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (index.isValid()) {
            showElement(firstElement_ + index.row());
        }
    });
}

void ValuePairView::showRow(int row)
{
    const ComparisonPtr comparison = row < 0 ? nullptr : runner_->result();
    if (comparison && comparison == comparison_ && row == row_) {
        return;
    }
    comparison_ = comparison;
    row_ = row;
    if (!comparison) {
        job_.cancel();
        showMessage(tr("Select a node or a tensor that both sides have, to see A, B and their difference."));
        return;
    }
    title_->setText(tr("Computing %1…").arg(toMessage(comparison->placeOf(comparison->rows[row]))));
    job_.start(
        [request = runner_->request(), comparison, row,
         invocation = runner_->session().snapshot()->invocation](const CancelFlag& cancel) {
            return Values::load(request, *comparison, comparison->rows[row], invocation, cancel);
        },
        [this](std::shared_ptr<const Values> values) {
            elements_->setRowCount(0);
            values_ = std::move(values);
            showValues();
        });
}

void ValuePairView::showMessage(const QString& text)
{
    elements_->setRowCount(0);
    values_ = nullptr;
    for (ImageCanvas* canvas : canvases_) {
        canvas->showTensor(nullptr, {});
    }
    title_->clear();
    message_->setText(text);
    pages_->setCurrentWidget(message_);
}

void ValuePairView::showValues()
{
    title_->setText(values_->summary);
    pages_->setCurrentIndex(1);
    pictures_->setCurrentIndex(values_->lines.empty() ? 0 : 1);
    if (values_->lines.empty()) {
        showImages();
    } else {
        showLines();
    }
    showElement(values_->worstElement());
}

void ValuePairView::showImages()
{
    // A and B share A's colours, so that equal values look equal.
    const ShownTensor& reference = *values_->sides[0];
    const ColourRange range = usualRange(reference.estimate, values_->arrangement.mode, reference.role);
    const ColourMap map = usualColourMap(reference.value.shape(), reference.role, range);
    const double reach = values_->largestError() > 0 ? values_->largestError() : 1;
    const QStringList names{tr("A"), tr("B"), tr("B − A")};
    for (int side = 0; side < names.size(); ++side) {
        const ShownTensorPtr& shown = values_->sides.at(side);
        const bool isError = shown == values_->sides.back();
        canvases_.at(side)->showTensor(shown, values_->arrangement);
        canvases_.at(side)->setColours(isError ? ColourScale(ColourMap::Diverging, {-reach, reach}, theme().dark)
                                               : ColourScale(map, range, theme().dark),
                                       false);
        captions_.at(side)->setText(tr("%1: %2 to %3")
                                        .arg(names[side])
                                        .arg(shown->estimate.min, 0, 'g', 4)
                                        .arg(shown->estimate.max, 0, 'g', 4));
    }
}

void ValuePairView::showLines()
{
    PlotContent content{.xLabel = tr("Element"), .series = values_->lines, .countsX = true};
    const QStringList names{tr("A"), tr("B"), tr("B − A")};
    const std::array colours{theme().accent, theme().done, theme().error};
    for (int side = 0; side < names.size(); ++side) {
        PlotSeries& series = content.series[side];
        series.name = names[side];
        series.colour = colours.at(side);
        series.style = series.x.size() > 1 ? PlotSeries::Style::Line : PlotSeries::Style::Points;
    }
    lines_->setContent(std::move(content));
}

void ValuePairView::showElement(int64_t element)
{
    const int64_t count = values_ ? values_->sides[0]->value.count() : 0;
    if (element < 0 || element >= count) {
        return;
    }
    firstElement_ = element - element % kPageElements;
    elements_->setRowCount(static_cast<int>(std::min(kPageElements, count - firstElement_)));
    if (const QModelIndex index = elements_->index(static_cast<int>(element - firstElement_), 0);
        index.row() != table_->currentIndex().row()) {
        table_->setCurrentIndex(index);
        table_->scrollTo(index, QAbstractItemView::PositionAtCenter);
    }
    if (values_->lines.empty()) {
        std::ranges::for_each(canvases_, [element](ImageCanvas* canvas) { canvas->setSelected(element); });
    } else {
        lines_->setMarkers({{static_cast<double>(element), {}, theme().mutedText}});
    }
}

QVariant ValuePairView::cell(int row, int column, int role) const
{
    const int64_t element = firstElement_ + row;
    if (role == Qt::DisplayRole) {
        return column == 0 ? coordinatesText(values_->sides[0]->value.shape(), element)
                           : toText(values_->sides.at(column - 1)->numbers.at(element));
    }
    if (role == Qt::BackgroundRole && column == static_cast<int>(kSides)) {
        const double error = std::abs(values_->sides.back()->numbers.at(element));
        return error == 0 ? QVariant()
                          : mix(theme().surface, theme().error, 0.45 * std::fmin(error / values_->largestError(), 1));
    }
    return {};
}

void ValuePairView::changeEvent(QEvent* event)
{
    QWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange && values_) {
        showValues();
    }
}

} // namespace tensorstep::ui
