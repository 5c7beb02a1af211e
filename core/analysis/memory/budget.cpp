#include "core/analysis/memory/budget.h"

#include "core/base/list_text.h"
#include "core/base/parsing.h"
#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace tensorstep {
namespace {

struct Remedy {
    /// The arena after it; unknown where it depends on what the user changes.
    std::optional<int64_t> bytes;
    std::string text;
};

std::string outcomeText(int64_t bytes, int64_t budget)
{
    return fmt::format("{} bytes, which {}", formatCount(bytes), bytes <= budget ? "fits" : "is still too much");
}

std::string peakAdvice(const Model& model, const Lifetimes& lifetimes)
{
    constexpr size_t kNamed = 3;
    const std::optional<NodeId> node = lifetimes.nodeAt[lifetimes.peakStep];
    const auto describeBlock = [&](int index) {
        const Block& block = lifetimes.blocks[index];
        return fmt::format("tensor {} ({}, {} bytes)", block.id.tensor, toCompactString(model.at(block.id).shape),
                           formatCount(block.size));
    };
    return fmt::format("Shrink what is live at {}, {} bytes in all: {}. A smaller input, an earlier stride or fewer "
                       "channels there does that.",
                       node ? describe(*node, model.codeOf(*node)) : "the inputs", formatCount(lifetimes.peakBytes()),
                       shortListText(lifetimes.liveAt(lifetimes.peakStep), kNamed, describeBlock));
}

std::vector<std::string> adviceToFit(const Model& model, const MemoryReport& report, int64_t budget)
{
    const ArenaSize& arena = report.arena;
    std::vector<Remedy> remedies;
    if (const int64_t bytes = report.tighterArena.toDeclare(); bytes < arena.toDeclare()) {
        remedies.push_back(
            {bytes, fmt::format("Use the tighter plan, which changes no value: {}.", outcomeText(bytes, budget))});
    }
    if (report.int8Arena && report.int8Arena->toDeclare() < arena.toDeclare()) {
        const int64_t bytes = report.int8Arena->toDeclare();
        remedies.push_back(
            {bytes, fmt::format("Quantize the activations to int8: about {}.", outcomeText(bytes, budget))});
    }
    // Of those that are enough, the one that changes least comes first.
    std::ranges::stable_sort(remedies, {}, [&](const Remedy& remedy) { return std::max(*remedy.bytes, budget); });

    const std::string records = fmt::format(
        "Use fewer nodes and channels, or less state: {} bytes are persistent, {} of them variable tensors.",
        formatCount(arena.persistent), formatCount(report.lifetimes.variableBytes));
    if (arena.persistent > arena.planned || arena.whileAllocating > budget) {
        remedies.push_back({{}, records});
    }
    if (report.lifetimes.unusedBytes > arena.planned) {
        remedies.push_back({{},
                            "Remove the tensors and signatures that the first subgraph does not use: TFLite Micro "
                            "gives them all room."});
    } else if (arena.scratch > arena.planned) {
        remedies.push_back({{},
                            fmt::format("Replace the operators that need {} bytes of scratch, such as an integer "
                                        "TRANSPOSE_CONV or a layer with int4 weights.",
                                        formatCount(arena.scratch))});
    }
    if (!report.lifetimes.blocks.empty()) {
        remedies.push_back({{}, peakAdvice(model, report.lifetimes)});
    }
    std::vector<std::string> advice(remedies.size());
    std::ranges::transform(remedies, advice.begin(), &Remedy::text);
    return advice;
}

} // namespace

std::optional<int64_t> parseByteSize(std::string_view text)
{
    static const std::map<std::string, int> kShifts{{"", 0},     {"b", 0},   {"k", 10},  {"kb", 10},
                                                    {"kib", 10}, {"m", 20},  {"mb", 20}, {"mib", 20},
                                                    {"g", 30},   {"gb", 30}, {"gib", 30}};
    constexpr double kLargest = 1e15;
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    std::string unit = lowerCase(std::string_view(end, text.end()));
    std::erase(unit, ' ');
    const auto shift = kShifts.find(unit);
    if (error != std::errc() || shift == kShifts.end()) {
        return std::nullopt;
    }
    const double bytes = std::ldexp(number, shift->second);
    return bytes >= 1 && bytes <= kLargest ? std::optional(static_cast<int64_t>(bytes)) : std::nullopt;
}

BudgetVerdict judgeBudget(const Model& model, const MemoryReport& report, int64_t budget)
{
    const int64_t needed = report.arena.toDeclare();
    BudgetVerdict verdict{budget, needed <= budget};
    if (needed > budget) {
        verdict.answer = fmt::format("No: the arena needs {} bytes, {} more than {}.", formatCount(needed),
                                     formatCount(needed - budget), formatCount(budget));
        verdict.advice = adviceToFit(model, report, budget);
    } else if (!report.doubt.empty()) {
        verdict.fits.reset();
        verdict.answer = fmt::format("Not known: what can be counted leaves {} of {} bytes, but {}.",
                                     formatCount(budget - needed), formatCount(budget), report.doubt);
    } else {
        verdict.answer = fmt::format("Yes, with the reference kernels: {} of {} bytes are left.",
                                     formatCount(budget - needed), formatCount(budget));
    }
    return verdict;
}

} // namespace tensorstep
