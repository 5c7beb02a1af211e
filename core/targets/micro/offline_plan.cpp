#include "core/targets/micro/offline_plan.h"

#include "core/model/metadata.h"
#include "core/model/write_model.h"

#include <algorithm>
#include <cstring>

namespace tensorstep {
namespace {

constexpr std::string_view kEntryName = "OfflineMemoryAllocation";
constexpr int32_t kFormatVersion = 1;
/// The version, the number of subgraphs and the number of offsets.
constexpr int kHeaderWords = 3;

std::string problemWith(const std::vector<int32_t>& words, int64_t tensors)
{
    if (std::ssize(words) < kHeaderWords || std::ssize(words) - kHeaderWords < words[kHeaderWords - 1]) {
        return "it is cut short";
    }
    if (words[kHeaderWords - 1] != tensors) {
        return fmt::format("it has {} offsets for {} tensors", words[kHeaderWords - 1], tensors);
    }
    const auto offsets = std::span(words).subspan(kHeaderWords, tensors);
    return std::ranges::any_of(offsets, [](int32_t offset) { return offset < -1; }) ? "it has a negative offset" : "";
}

} // namespace

std::optional<int64_t> OfflinePlan::offsetOf(TensorId id) const
{
    const int32_t offset = offsets[id.subgraph][id.tensor];
    return offset >= 0 ? std::optional<int64_t>(offset) : std::nullopt;
}

OfflinePlan readOfflinePlan(const Model& model)
{
    OfflinePlan plan;
    int64_t tensors = 0;
    for (const Subgraph& subgraph : model.subgraphs) {
        plan.offsets.emplace_back(subgraph.tensors.size(), -1);
        tensors += std::ssize(subgraph.tensors);
    }
    const std::optional<ByteSpan> bytes = metadataBytes(model, kEntryName);
    if (!bytes) {
        return plan;
    }
    std::vector<int32_t> words(bytes->size() / sizeof(int32_t));
    if (!words.empty()) {
        std::memcpy(words.data(), bytes->data(), words.size() * sizeof(int32_t));
    }
    plan.problem = problemWith(words, tensors);
    if (!plan.problem.empty()) {
        if (std::ssize(words) >= kHeaderWords && words[kHeaderWords - 1] != tensors) {
            plan.error = fmt::format("Nbr of offline buffer offsets ({}) in metadata not equal nbr tensors ({})",
                                     words[kHeaderWords - 1], tensors);
        }
        return plan;
    }
    auto next = words.begin() + kHeaderWords;
    for (std::vector<int32_t>& offsets : plan.offsets) {
        std::copy_n(next, offsets.size(), offsets.begin());
        next += std::ssize(offsets);
    }
    return plan;
}

void saveModelWithPlan(const Model& model, const OfflinePlan& plan, const Path& path)
{
    std::vector<int32_t> words = {kFormatVersion, static_cast<int32_t>(plan.offsets.size()), 0};
    for (const std::vector<int32_t>& offsets : plan.offsets) {
        words.insert(words.end(), offsets.begin(), offsets.end());
    }
    words[kHeaderWords - 1] = static_cast<int32_t>(words.size() - kHeaderWords);
    const ByteSpan bytes(reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof(int32_t));
    saveModelWithMetadata(model, kEntryName, bytes, path);
}

} // namespace tensorstep
