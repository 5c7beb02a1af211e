#include "core/analysis/results/predictions.h"

#include "core/io/labels.h"
#include "core/model/metadata.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <array>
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
                                const std::vector<std::string>& labels, int count, const CancelFlag& cancel)
{
    if (!value || !isNumeric(value.type()) || count <= 0) {
        return {};
    }
    const RealMapping mapping = RealMapping::ofValue(model, id, value);
    const auto isHigher = [](const TopValue& a, const TopValue& b) {
        return a.value > b.value || (std::isnan(b.value) && !std::isnan(a.value));
    };
    std::vector<TopValue> top;
    std::array<double, 1024> block{};
    for (int64_t first = 0; first < value.count(); first += std::ssize(block)) {
        cancel.throwIfRequested();
        const auto numbers = std::span(block).first(std::min(std::ssize(block), value.count() - first));
        readNumbers(value, first, numbers);
        for (int64_t index = first; const double stored : numbers) {
            const double real = mapping.isQuantized() ? static_cast<float>(mapping.toReal(stored, index)) : stored;
            if (const TopValue candidate{index++, {}, real};
                std::ssize(top) < count || isHigher(candidate, top.back())) {
                top.insert(std::ranges::upper_bound(top, candidate, isHigher), candidate);
                top.resize(std::min<size_t>(top.size(), count));
            }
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
