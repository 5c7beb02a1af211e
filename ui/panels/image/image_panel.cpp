#include "ui/panels/image/image_panel.h"

#include "core/runtime/elements.h"
#include "ui/framework/tensor_display/image_canvas.h"
#include "ui/framework/tensor_display/slice_picker.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/image_file.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/image/range_bar.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
#include <QMenu>
#include <QStackedWidget>
#include <QToolBar>

namespace tensorstep::ui {
namespace {

constexpr double kImageZoomStep = 1.5;

} // namespace

ImagePanel::ImagePanel(Session& session, std::shared_ptr<ChosenRanges> ranges)
    : TensorPanel(session, "image", tr("Image")), ranges_(std::move(ranges))
{
    makeContent();
    makeControls();
    ranges_->onChange([this] { recolour(); });
    connect(&session, &Session::modelChanged, this, [this] { ranges_->clear(); });
    connect(&plotting_, &Job::failed, &session, &Session::reportError);
}

void ImagePanel::makeContent()
{
    canvas_ = new ImageCanvas;
    nameControl(canvas_, "imageCanvas", tr("Tensor image"));
    canvas_->hovered = [this](std::optional<int64_t> element) { showReadoutAt(element); };
    canvas_->chosen = [this](int64_t element) { selectElement(element); };
    rangeBar_ = new RangeBar;
    nameControl(rangeBar_, "imageRange", tr("Colour range"),
                tr("Drag a handle to set the colour range. A double click makes it automatic again."));
    rangeBar_->chosen = [this](std::optional<ColourRange> range) { ranges_->choose(shown()->id, range); };
    auto* picture = new QWidget;
    auto* layout = new QHBoxLayout(picture);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(canvas_, 1);
    layout->addWidget(rangeBar_);

    plot_ = new Plot;
    offerChart(plot_);
    nameControl(plot_, "imagePlot", tr("Line plot"));
    connect(plot_, &Plot::hovered, this, [this](double x) { showReadoutOf(line_.elementAt(x)); });
    connect(plot_, &Plot::clicked, this, [this](double x) { selectElement(line_.elementAt(x)); });
    pages_ = new QStackedWidget;
    pages_->addWidget(picture);
    pages_->addWidget(plot_);
    setContent(pages_);
}

void ImagePanel::makeControls()
{
    mode_ = addChoice("imageMode", tr("Arrangement"), tr("How the tensor is laid out. Auto also resets the axes."),
                      {tr("Auto"), tr("Tiles"), tr("RGB"), tr("Slice"), tr("Line")});
    connect(mode_, &QComboBox::activated, this, [this](int index) {
        if (index == 0) {
            picker_->forgetAxes();
        }
        showValue();
    });
    picker_ = new SlicePicker("imageSlice", tr("none"), [this] { arrange(); });
    controls().addWidget(picker_);
    addStretch();
    colours_ = addChoice("imageColours", tr("Colour map"), tr("The colour map"),
                         {tr("Auto colours"), tr("Viridis"), tr("Inferno"), tr("Grey"), tr("Diverging")});
    connect(colours_, &QComboBox::currentIndexChanged, this, &ImagePanel::recolour);

    markClipped_ = makeAction(this,
                              {"markClipped", tr("Mark &Clipped Elements"),
                               tr("Mark quantized elements that are stuck at an end of their range"), icon("clipped")},
                              [this] { arrange(); });
    markClipped_->setCheckable(true);
    markClipped_->setChecked(true);
    zooms_ = {makeAction(this, {"imageZoomIn", tr("Zoom &In"), tr("Enlarge the image"), icon("image_zoom_in")},
                         [this] { canvas_->zoomBy(kImageZoomStep); }),
              makeAction(this, {"imageZoomOut", tr("Zoom &Out"), tr("Shrink the image"), icon("image_zoom_out")},
                         [this] { canvas_->zoomBy(1 / kImageZoomStep); }),
              makeAction(this, {"imageFit", tr("&Fit"), tr("Show the whole image"), icon("image_fit")},
                         [this] { canvas_->fit(); })};
    export_ = makeAction(
        this, {"exportImage", tr("Tensor &Image…"), tr("Export the selected tensor's image as PNG"), icon("save")},
        [this] { whenShown([this] { exportPng(); }); });
    controls().addAction(markClipped_);
    controls().addActions(zooms_);
    controls().addAction(export_);
}

void ImagePanel::addActions(const Menus& menus)
{
    menus.exports->addAction(export_);
    QMenu* menu = menus.view->addMenu(tr("Tensor &Image"));
    menu->setToolTipsVisible(true);
    menu->addActions(zooms_);
    menu->addAction(markClipped_);
}

ImageMode ImagePanel::mode() const
{
    const Shape& shape = shown()->value.shape();
    const ImageMode usual = usualArrangement(*shown()).mode;
    const ImageMode wanted = mode_->currentIndex() > 0 ? static_cast<ImageMode>(mode_->currentIndex() - 1) : usual;
    const bool lacksColours = wanted == ImageMode::Rgb && colourAxisOf(shape, picker_->slice()) == Slice::kNone;
    if (usual == ImageMode::Line) {
        return usual;
    }
    return lacksColours ? ImageMode::Tiles : wanted;
}

void ImagePanel::showValue()
{
    if (!shown()) {
        return;
    }
    const Shape& shape = shown()->value.shape();
    const Arrangement usual = usualArrangement(*shown());
    picker_->setShape(shape, usual.slice);
    followed_.reset();
    arrange();
}

void ImagePanel::arrange()
{
    if (!shown()) {
        return;
    }
    const bool isLine = mode() == ImageMode::Line;
    picker_->setOffers(!isLine, isLine || mode() == ImageMode::Slice);
    colours_->setEnabled(!isLine && mode() != ImageMode::Rgb);
    for (QAction* zoom : std::as_const(zooms_)) {
        zoom->setEnabled(!isLine);
    }
    canvas_->showTensor(isLine ? nullptr : shown(), {mode(), picker_->slice()});
    if (!isLine) {
        plotting_.cancel();
        canvas_->setSelected(selectedElement());
        recolour();
        pages_->setCurrentIndex(0);
        return;
    }
    Slice slice = picker_->slice();
    if (const std::vector<int> axes = longAxes(shown()->value.shape()); axes.size() == 1) {
        slice.columns = axes[0];
    }
    line_ = Line(shown()->value.shape(), slice);
    plotting_.start([tensor = shown(), line = line_, marks = markClipped_->isChecked()](
                        const CancelFlag& cancel) { return plotLine(*tensor, line, marks, cancel); },
                    [this](PlotContent content) { showPlot(std::move(content)); });
    if (line_.length > shown()->estimate.count) {
        plot_->setContent({.xLabel = tr("Reading the values…")});
        pages_->setCurrentWidget(plot_);
    }
}

void ImagePanel::showPlot(PlotContent content)
{
    nonFiniteMarkers_ = content.markers;
    plot_->setContent(std::move(content));
    pages_->setCurrentWidget(plot_);
    showElement(selectedElement());
    if (const QString path = std::exchange(pendingExport_, {}); !path.isEmpty()) {
        savePng(plot_->toImage(), path);
    }
}

void ImagePanel::recolour()
{
    if (!shown()) {
        return;
    }
    const ShownTensor& tensor = *shown();
    const bool isRgb = mode() == ImageMode::Rgb;
    const ColourRange automatic = usualRange(tensor.estimate, mode(), tensor.role);
    ColourMap map = usualColourMap(tensor.value.shape(), tensor.role, automatic);
    if (isRgb) {
        map = ColourMap::Grey;
    } else if (colours_->currentIndex() > 0) {
        map = static_cast<ColourMap>(colours_->currentIndex() - 1);
    }
    const ColourScale scale(map, ranges_->of(tensor.id).value_or(automatic), theme().dark);
    const bool marks = markClipped_->isChecked() && !isRgb;
    const Slice usual = usualArrangement(tensor).slice;
    const bool asPhotograph = tensor.photograph && mode_->currentIndex() == 0 && !ranges_->of(tensor.id) &&
                              (isRgb || colours_->currentIndex() == 0) && picker_->slice().spans(usual.rows) &&
                              picker_->slice().spans(usual.columns);
    canvas_->setColours(scale, marks, asPhotograph);
    rangeBar_->setVisible(!asPhotograph);
    rangeBar_->showScale(tensor.estimate, automatic, scale, marks && tensor.clippedCount(tensor.estimate) > 0);
}

void ImagePanel::showElement(std::optional<int64_t> element)
{
    const bool isLine = mode() == ImageMode::Line;
    if (std::exchange(followed_, element) != element && element) {
        const bool hidden = isLine ? !line_.indexOf(*element) : !canvas_->boxOf(*element);
        picker_->moveTo(*element);
        if (hidden) {
            arrange();
        }
    }
    if (!isLine) {
        canvas_->setSelected(element);
        showReadoutAt({});
    } else if (pages_->currentWidget() == plot_) {
        std::vector<PlotMarker> markers = nonFiniteMarkers_;
        if (const std::optional<int64_t> index = element ? line_.indexOf(*element) : std::nullopt) {
            markers.push_back({static_cast<double>(*index), {}, theme().text});
        }
        plot_->setMarkers(std::move(markers));
    }
}

void ImagePanel::showReadoutAt(std::optional<int64_t> element)
{
    const int64_t colourStride = canvas_->picture().layout.colourStride();
    if (!shown() || !element || colourStride == 0) {
        showReadoutOf(element);
        return;
    }
    QStringList reals;
    QStringList stored;
    for (int channel = 0; channel < 3; ++channel) {
        reals << toText(shown()->numbers.at(*element + channel * colourStride));
        stored << QString::fromStdString(elementText(shown()->value, *element + channel * colourStride));
    }
    const QString values = shown()->mapping.isQuantized()
                               ? tr("%1 (stored %2)").arg(reals.join(", "), stored.join(", "))
                               : stored.join(", ");
    setReadout(tr("%1 RGB = %2").arg(coordinatesText(shown()->value.shape(), *element), values));
}

void ImagePanel::clearValue()
{
    plotting_.cancel();
    pendingExport_.clear();
    canvas_->showTensor(nullptr, {});
}

void ImagePanel::exportPng()
{
    const QString path = askPngPath({});
    if (path.isEmpty() || !shown()) {
        return;
    }
    if (plotting_.isRunning()) {
        pendingExport_ = path;
    } else {
        savePng(mode() == ImageMode::Line ? plot_->toImage() : canvas_->toImage(), path);
    }
}

void ImagePanel::changeEvent(QEvent* event)
{
    TensorPanel::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        recolour();
    }
}

QJsonObject ImagePanel::saveState() const
{
    QJsonArray ranges;
    for (const auto& [id, range] : ranges_->all()) {
        ranges.append(QJsonArray{id.subgraph, id.tensor, range.low, range.high});
    }
    return {{"mode", mode_->currentIndex()},
            {"colours", colours_->currentIndex()},
            {"markClipped", markClipped_->isChecked()},
            {"axes", picker_->saveState()},
            {"ranges", ranges}};
}

void ImagePanel::restoreState(const QJsonObject& state)
{
    restoreChoice(*mode_, state["mode"]);
    restoreChoice(*colours_, state["colours"]);
    markClipped_->setChecked(state["markClipped"].toBool(true));
    picker_->restoreState(state["axes"].toArray());
    for (const QJsonValue entry : state["ranges"].toArray()) {
        if (const ColourRange range{entry[2].toDouble(), entry[3].toDouble()}; range.low < range.high) {
            ranges_->choose({entry[0].toInt(), entry[1].toInt()}, range);
        }
    }
    showValue();
}

} // namespace tensorstep::ui
