#include "ui/framework/tensor_display/shown_tensor.h"

#include "core/debug/value_summary.h"
#include "core/model/names.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"
#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {
namespace {

constexpr int64_t kSampledElements = int64_t{1} << 20;
constexpr int kLongestQuotedValue = 200;

} // namespace

TensorRole roleOf(const Model& model, TensorId id)
{
    if (model.at(id).isConstant()) {
        return TensorRole::Constant;
    }
    const bool isInput = std::ranges::count(model.subgraphs[id.subgraph].inputs, id.tensor) > 0;
    return isInput ? TensorRole::Input : TensorRole::Computed;
}

ShownTensorPtr ShownTensor::load(const ValueSource& source, TensorId id, const CancelFlag& cancel)
{
    auto shown = std::make_shared<ShownTensor>();
    static_cast<TensorValue&>(*shown) = source.describe(id, cancel);
    shown->model = source.snapshot().model;
    shown->role = roleOf(*shown->model, id);
    if (!shown->value) {
        return shown;
    }
    const TensorInfo& info = shown->info();
    shown->photograph = Photograph::of(source.snapshot(), id, shown->value);
    shown->numbers = RealNumbers(shown->value, shown->mapping, info.quantization);
    shown->estimate = computeStatistics(shown->numbers, cancel, kSampledElements);
    if (info.sparsity && shown->isAsInFile()) {
        shown->sparsePositions = tensorstep::sparsePositions(*info.sparsity, info.shape);
    }
    // A weight's scale is chosen so that its largest value lands on the end of the range.
    if (shown->mapping.isQuantized() && shown->role != TensorRole::Constant) {
        const ExpectedClipping expected = expectedClipping(info);
        const IntegerRange range = rangeOf(info.type);
        shown->clippedLow = expected.low ? std::nullopt : std::optional(static_cast<double>(range.min));
        shown->clippedHigh = expected.high ? std::nullopt : std::optional(static_cast<double>(range.max));
    }
    return shown;
}

int64_t ShownTensor::clippedCount(const Statistics& statistics) const
{
    return (clippedLow ? statistics.atLowest : 0) + (clippedHigh ? statistics.atHighest : 0);
}

QString ShownTensor::title() const
{
    QStringList parts{tensorNumber(id), typeAndShape(info().type, value ? value.shape() : info().shape)};
    if (edited) {
        parts << QObject::tr("edited");
    } else if (dependsOnSupplied) {
        parts << QObject::tr("depends on supplied values");
    }
    if (const std::string_view name = shownNameOf(*model, id); !name.empty()) {
        parts << toText(name);
    }
    return parts.join(" · ");
}

QString ShownTensor::describeElement(int64_t element) const
{
    const QString start = coordinatesText(value.shape(), element) + " = ";
    const QString stored = QString::fromStdString(elementText(value, element)).left(kLongestQuotedValue);
    if (!mapping.isQuantized()) {
        return start + stored;
    }
    const QString note =
        isClipped(numberAt(value, element)) ? QObject::tr(" (stored %1, clipped)") : QObject::tr(" (stored %1)");
    return start + toText(numbers.at(element)) + note.arg(stored);
}

QString coordinatesText(const Shape& shape, int64_t element)
{
    return QString::fromStdString(toString(Shape(shape.coordinatesOf(element))));
}

QString fileStem(TensorId id)
{
    return (id.subgraph == 0 ? QString() : QString("s%1_").arg(id.subgraph)) + QString("t%1").arg(id.tensor);
}

} // namespace tensorstep::ui
