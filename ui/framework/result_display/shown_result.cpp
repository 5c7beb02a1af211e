#include "ui/framework/result_display/shown_result.h"

#include "core/analysis/results/skeleton.h"
#include "core/base/list_text.h"
#include "core/runtime/elements.h"
#include "ui/framework/tensor_display/input_preview.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

#include <cmath>
#include <set>

namespace tensorstep::ui {
namespace {

constexpr int64_t kMostResultRows = 500;
/// Few, so that any two can be told apart on a photograph.
constexpr std::array<QRgb, 10> kClassColours{0x2ee66b, 0xff4fd8, 0xffe033, 0x4d8dff, 0xff4040,
                                             0x33e6f2, 0xff9626, 0xa366ff, 0xffc4d6, 0xa8763e};

/// No two classes share a colour until all are in use.
std::map<int64_t, QColor> coloursOfClasses(const Result& result)
{
    std::map<int64_t, QColor> colours;
    for (const Detection& found : result.detections) {
        colours.try_emplace(found.index);
    }
    for (const Mask::Region& region : result.mask.regions) {
        colours.try_emplace(region.index);
    }
    std::set<QRgb> taken;
    for (auto& [index, colour] : colours) {
        if (taken.size() == kClassColours.size()) {
            taken.clear();
        }
        colour = classColour(index);
        for (int64_t next = index + 1; !taken.insert(colour.rgb()).second; ++next) {
            colour = classColour(next);
        }
    }
    return colours;
}

void addTopRows(ShownResult& shown, const Tensor& value)
{
    const QColor barColour(0x3b, 0x82, 0xf6);
    double longest = 1;
    for (const TopValue& entry : shown.result.top) {
        longest = std::max(longest, std::isfinite(entry.value) ? entry.value : 0);
    }
    for (const TopValue& entry : shown.result.top) {
        const QString place = QString::fromStdString(toString(Shape(value.shape().coordinatesOf(entry.index))));
        shown.rows.push_back({QString::number(entry.index), entry.label.empty() ? place : toText(entry.label),
                              QString::number(entry.value, 'g', 4), entry.value / longest, barColour, entry.index});
    }
    for (int64_t i = 0; !isNumeric(value.type()) && i < std::min(value.count(), kMostResultRows); ++i) {
        shown.rows.push_back({QString::number(i), QString::fromStdString(elementText(value, i)), {}, 0, {}, i});
    }
    if (value.count() == 0) {
        shown.addNote(QObject::tr("This output has no elements."));
    }
}

void addBoxRows(ShownResult& shown)
{
    for (int place = 0; const Detection& box : shown.result.detections) {
        shown.rows.push_back({QString::number(box.index), className(box.label, box.index),
                              QString::number(box.score, 'f', 3), box.score, shown.colours.at(box.index), box.element,
                              place++});
    }
    if (shown.rows.empty() && shown.result.notes.empty()) {
        shown.addNote(QObject::tr("The model found nothing."));
    }
}

void addKeypointRows(ShownResult& shown)
{
    int unsure = 0;
    for (int place = 0; const Detection& figure : shown.result.detections) {
        const Skeleton skeleton = skeletonOf(figure.points.size());
        for (int index = 0; const Keypoint& point : atMost(kMostResultRows, figure.points)) {
            const bool isDrawn = point.score.value_or(1) >= shown.result.leastScore;
            unsure += isDrawn ? 0 : 1;
            shown.rows.push_back(
                {QString::number(index),
                 skeleton.names.empty() ? QObject::tr("point %1").arg(index) : toText(skeleton.names[index]),
                 point.score ? QString::number(*point.score, 'f', 3) : QString(), point.score.value_or(0),
                 isDrawn ? classColour(place) : QColor(Qt::gray), point.element, place, index});
            ++index;
        }
        ++place;
    }
    if (unsure > 0) {
        shown.addNote(QObject::tr("Points under the least score are not drawn: %1.").arg(unsure));
    }
}

void addMaskRows(ShownResult& shown)
{
    const Mask& mask = shown.result.mask;
    std::unordered_map<int32_t, QRgb> tints;
    for (const auto& [index, label, share] : mask.regions) {
        // Class 0 is the background by convention, and leaves the picture as it is.
        tints[index] = index == 0 ? 0 : shown.colours.at(index).rgb();
        if (std::ssize(shown.rows) < kMostResultRows) {
            shown.rows.push_back({QString::number(index), className(label, index),
                                  QString::number(share * 100, 'f', 1) + "%", share,
                                  index == 0 ? QColor(Qt::gray) : shown.colours.at(index)});
        }
    }
    shown.mask = QImage(static_cast<int>(mask.size.width), static_cast<int>(mask.size.height),
                        QImage::Format_ARGB32_Premultiplied);
    require(!shown.mask.isNull(), "there is not enough memory for the mask");
    std::ranges::transform(mask.classes, reinterpret_cast<QRgb*>(shown.mask.bits()),
                           [&](int32_t index) { return tints[index]; });
}

} // namespace

ShownResult prepareResult(int subgraph, const Result& result, const Tensor& value, const QImage& photo)
{
    ShownResult shown{.subgraph = subgraph, .result = result, .image = photo, .colours = coloursOfClasses(result)};
    for (const std::string& note : result.notes) {
        shown.addNote(toSentence(note));
    }
    switch (result.kind) {
    case ResultKind::Boxes: addBoxRows(shown); break;
    case ResultKind::Keypoints: addKeypointRows(shown); break;
    case ResultKind::Mask: addMaskRows(shown); break;
    case ResultKind::Picture: shown.image = toImage(std::exchange(shown.result.picture, {})); break;
    case ResultKind::Classes:
    case ResultKind::Values: addTopRows(shown, value); return shown;
    }
    if (shown.image.isNull()) {
        constexpr int kBlankSide = 512;
        shown.image =
            QImage(shown.mask.isNull() ? QSize(kBlankSide, kBlankSide) : shown.mask.size(), QImage::Format_RGB32);
        shown.image.fill(Qt::darkGray);
    }
    return shown;
}

QImage takePhoto(std::optional<Scene>& scene)
{
    return scene ? toImage(std::exchange(scene->picture, {})) : QImage();
}

QColor classColour(int64_t index)
{
    return kClassColours[index % kClassColours.size()];
}

QString className(const std::string& label, int64_t index)
{
    return label.empty() ? QObject::tr("class %1").arg(index) : toText(label);
}

} // namespace tensorstep::ui
