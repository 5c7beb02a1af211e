#include "core/io/predictions.h"

#include "core/io/labels.h"
#include "core/model/metadata.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep {

std::vector<std::string> labelsFor(const Model& model, TensorId id)
{
    const TensorMetadata* metadata = metadataOf(model, id);
    if (metadata == nullptr) {
        return {};
    }
    const auto file = std::ranges::find_if(metadata->files, [](const AssociatedFile& candidate) {
        return candidate.kind == AssociatedFile::Kind::AxisLabels ||
               candidate.kind == AssociatedFile::Kind::ValueLabels;
    });
    try {
        return parseLabels(file == metadata->files.end() ? "" : readAppendedFile(model, file->name).value_or(""));
    } catch (const Error&) {
        // A damaged label file must not hide the scores.
        return {};
    }
}

std::vector<TopValue> topValues(const Model& model, TensorId id, const Tensor& value,
                                const std::vector<std::string>& labels, int count)
{
    if (!value || !isNumeric(value.type()) || count <= 0) {
        return {};
    }
    const Tensor real = RealMapping(model, id, value.shape()).dequantize(value);
    const auto isHigher = [](const TopValue& a, const TopValue& b) {
        return a.value > b.value || (std::isnan(b.value) && !std::isnan(a.value));
    };
    std::vector<TopValue> top;
    for (int64_t index = 0; index < real.count(); ++index) {
        const TopValue candidate{index, {}, numberAt(real, index)};
        if (std::ssize(top) < count || isHigher(candidate, top.back())) {
            top.insert(std::ranges::upper_bound(top, candidate, isHigher), candidate);
            top.resize(std::min<size_t>(top.size(), count));
        }
    }
    const int64_t classes = classCountOf(value.shape());
    for (TopValue& entry : top) {
        // Labels that outnumber a short last axis are for class numbers, not for positions.
        if (entry.index % classes < std::ssize(labels) && std::ssize(labels) < 2 * classes) {
            entry.label = labels[entry.index % classes];
        }
    }
    return top;
}

int64_t classCountOf(const Shape& shape)
{
    const auto last = std::find_if(shape.rbegin(), shape.rend(), [](int64_t extent) { return extent != 1; });
    return last == shape.rend() ? 1 : *last;
}

} // namespace tensorstep
