#include "app/cli/data_set_output.h"

#include "app/cli/command.h"
#include "core/base/list_text.h"
#include "core/base/text.h"

namespace tensorstep::app {

Json accuracyJson(const Confusion& confusion)
{
    Json cells = Json::array();
    for (const auto& [classes, count] : confusion.counts()) {
        cells.push_back({{"true", classes.first}, {"predicted", classes.second}, {"count", count}});
    }
    return {{"accuracy", jsonOrNull(confusion.accuracy())}, {"confusion", std::move(cells)}};
}

std::string classText(int64_t index, const std::vector<std::string>& labels)
{
    const bool isNamed = index >= 0 && index < std::ssize(labels) && !labels[index].empty();
    return fmt::format("class {}{}", index, isNamed ? " " + printable(labels[index]) : "");
}

void printAccuracy(std::string_view title, const Confusion& confusion, const std::vector<std::string>& labels)
{
    constexpr size_t kMostMistakes = 10;
    const std::optional<double> accuracy = confusion.accuracy();
    if (!accuracy) {
        return;
    }
    fmt::print("\n{}: {:.1f}%\n", title, 100 * *accuracy);
    std::vector<std::pair<std::pair<int64_t, int64_t>, int64_t>> mistakes;
    std::ranges::copy_if(confusion.counts(), std::back_inserter(mistakes),
                         [](const auto& cell) { return cell.first.first != cell.first.second; });
    std::ranges::stable_sort(mistakes, std::greater(), [](const auto& cell) { return cell.second; });
    for (const auto& [classes, count] : atMost(kMostMistakes, mistakes)) {
        fmt::print("  {:>5} of {} taken for {}\n", count, classText(classes.first, labels),
                   classText(classes.second, labels));
    }
}

void printProgress(int done, int total)
{
    using Clock = std::chrono::steady_clock;
    static Clock::time_point last = Clock::now();
    if (Clock::now() - last >= std::chrono::seconds(1)) {
        last = Clock::now();
        printNotice(fmt::format("input {} of {}", done + 1, total));
    }
}

} // namespace tensorstep::app
