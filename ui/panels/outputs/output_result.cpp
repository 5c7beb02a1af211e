#include "ui/panels/outputs/output_result.h"

#include "core/analysis/results/predictions.h"
#include "core/analysis/results/scene.h"
#include "core/io/labels.h"
#include "core/runtime/elements.h"
#include "ui/framework/tensor_display/input_preview.h"
#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/widgets/text.h"

#include <cmath>

namespace tensorstep::ui {
namespace {

constexpr int kMostScores = 10;
constexpr size_t kMostRows = 100;

class ResultMaker {
public:
    ResultMaker(const ValueSource& values, const OutputRequest& request, const CancelFlag& cancel)
        : values_(values),
          request_(request),
          cancel_(cancel),
          model_(*values.snapshot().model),
          entry_(values.snapshot().entry),
          id_{entry_, model_.subgraphs[entry_].outputs.at(request.position)}
    {}

    OutputResult make()
    {
        const TensorValue output = values_.describe(id_, cancel_);
        if (!output.value) {
            return {.note = output.absence};
        }
        result_.image = firstInputImage();
        if (result_.image.isNull() || !(addBoxes() || addMask(output.value))) {
            isNumeric(output.value.type()) ? addScores(output.value) : addElements(output.value);
        }
        if (output.edited || output.dependsOnSupplied) {
            addNote(QObject::tr("This result rests on values that you supplied."));
        }
        return std::move(result_);
    }

private:
    QImage firstInputImage() const
    {
        for (const int tensor : model_.subgraphs[entry_].inputs) {
            const auto source = request_.sources.find(tensor);
            const ImageOptions options = source != request_.sources.end() ? source->second.image : ImageOptions();
            const Tensor value = values_.value({entry_, tensor}, cancel_);
            if (QImage image = value ? inputImage(model_, {entry_, tensor}, value, options) : QImage();
                !image.isNull()) {
                return image;
            }
        }
        return {};
    }

    ImageSize imageSize() const { return {result_.image.width(), result_.image.height()}; }
    void addNote(const QString& note) { result_.note = (result_.note + " " + note).trimmed(); }

    std::vector<std::string> labelsOf(int tensor) const
    {
        return request_.labels.empty() ? labelsFor(model_, {entry_, tensor}) : request_.labels;
    }

    static QString nameOf(const std::vector<std::string>& labels, int64_t index)
    {
        const bool named = index >= 0 && index < std::ssize(labels) && !labels[index].empty();
        return named ? toText(labels[index]) : index < 0 ? QObject::tr("object") : QObject::tr("class %1").arg(index);
    }

    bool addBoxes()
    {
        std::vector<Tensor> outputs;
        for (const int tensor : model_.subgraphs[entry_].outputs) {
            outputs.push_back(values_.value({entry_, tensor}, cancel_));
        }
        const std::optional<Detections> found = findDetections(model_, entry_, outputs, imageSize());
        if (!found ||
            (id_.tensor != found->boxTensor && id_.tensor != found->scoreTensor && id_.tensor != found->classTensor)) {
            return false;
        }
        std::vector<std::string> labels = labelsOf(found->classTensor < 0 ? found->scoreTensor : found->classTensor);
        // Such a file counts the background, which detectors leave out of their class numbers.
        if (!labels.empty() && (labels.front() == "???" || labels.front() == "background")) {
            labels.erase(labels.begin());
        }
        result_.kind = OutputResult::Kind::Boxes;
        for (const Detection& box : found->boxes) {
            if (box.score < request_.leastScore || result_.rows.size() == kMostRows) {
                break;
            }
            const QColor colour = request_.colours[result_.rows.size() % request_.colours.size()];
            const QString name = nameOf(labels, box.classIndex);
            result_.rows.push_back({box.classIndex < 0 ? QString() : QString::number(box.classIndex), name,
                                    QString::number(box.score, 'f', 3), box.score, colour,
                                    TensorId{entry_, found->boxTensor}, box.slot * 4});
            result_.boxes.push_back({QRectF(QPointF(box.left, box.top), QPointF(box.right, box.bottom)), name, colour});
        }
        if (result_.rows.size() < found->boxes.size()) {
            addNote(QObject::tr("%1 of %2 boxes are shown.").arg(result_.rows.size()).arg(found->boxes.size()));
        } else if (found->boxes.empty()) {
            addNote(QObject::tr("The model found nothing."));
        }
        return true;
    }

    bool addMask(const Tensor& output)
    {
        constexpr int kOpacity = 150;
        const std::optional<Mask> mask = findMask(model_, id_, output, imageSize());
        if (!mask) {
            return false;
        }
        std::map<int32_t, int64_t> areas;
        for (const int32_t index : mask->classes) {
            ++areas[index];
        }
        std::vector<std::pair<int32_t, int64_t>> largest(areas.begin(), areas.end());
        std::ranges::stable_sort(largest, std::greater(), &std::pair<int32_t, int64_t>::second);

        const std::vector<std::string> labels = labelsOf(id_.tensor);
        std::map<int32_t, QRgb> tints;
        size_t coloursUsed = 0;
        for (const auto& [index, area] : largest) {
            // Class 0 is the background by convention, and leaves the picture as it is.
            const QColor colour =
                index == 0 ? QColor(Qt::gray) : request_.colours[coloursUsed++ % request_.colours.size()];
            tints[index] = qRgba(colour.red(), colour.green(), colour.blue(), index == 0 ? 0 : kOpacity);
            const double share = static_cast<double>(area) / static_cast<double>(mask->classes.size());
            if (result_.rows.size() < kMostRows) {
                result_.rows.push_back({QString::number(index), nameOf(labels, index),
                                        QString::number(share * 100, 'f', 1) + "%", share, colour, id_, std::nullopt});
            }
        }
        result_.kind = OutputResult::Kind::Mask;
        result_.mask =
            QImage(static_cast<int>(mask->size.width), static_cast<int>(mask->size.height), QImage::Format_ARGB32);
        require(!result_.mask.isNull(), "there is not enough memory for the mask");
        std::ranges::transform(mask->classes, reinterpret_cast<QRgb*>(result_.mask.bits()),
                               [&](int32_t index) { return tints[index]; });
        return true;
    }

    void addScores(const Tensor& output)
    {
        std::vector<std::string> labels = labelsOf(id_.tensor);
        if (!request_.labels.empty()) {
            addNote(toSentence(alignLabels(labels, classCountOf(output.shape()))));
        }
        const std::vector<TopValue> top = topValues(model_, id_, output, labels, kMostScores, cancel_);
        double longest = 1;
        for (const TopValue& entry : top) {
            longest = std::max(longest, std::isfinite(entry.value) ? entry.value : 0);
        }
        result_.kind = OutputResult::Kind::Values;
        for (const TopValue& entry : top) {
            const QString place = QString::fromStdString(toString(Shape(output.shape().coordinatesOf(entry.index))));
            result_.rows.push_back({QString::number(entry.index), entry.label.empty() ? place : toText(entry.label),
                                    QString::number(entry.value, 'g', 4), entry.value / longest, request_.colours[0],
                                    id_, entry.index});
        }
        if (top.empty()) {
            addNote(QObject::tr("This output has no elements."));
        }
    }

    void addElements(const Tensor& output)
    {
        result_.kind = OutputResult::Kind::Values;
        for (int64_t i = 0; i < std::min<int64_t>(output.count(), kMostRows); ++i) {
            result_.rows.push_back(
                {QString::number(i), QString::fromStdString(elementText(output, i)), {}, 0, {}, id_, i});
        }
    }

    const ValueSource& values_;
    const OutputRequest& request_;
    const CancelFlag& cancel_;
    const Model& model_;
    int entry_;
    TensorId id_;
    OutputResult result_;
};

} // namespace

OutputResult resultOf(const ValueSource& values, const OutputRequest& request, const CancelFlag& cancel)
{
    return ResultMaker(values, request, cancel).make();
}

} // namespace tensorstep::ui
