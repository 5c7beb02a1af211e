#include "core/io/labels.h"

#include "core/io/data_file.h"
#include "core/io/number_table.h"
#include "core/io/text_encoding.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <optional>
#include <span>

namespace tensorstep {
namespace {

constexpr int64_t kLabelFileBytes = int64_t{64} << 20;
constexpr int kIndexLimit = 1 << 22;
constexpr std::string_view kSeparators = ",;\t";

/// Without the quotes and the empty columns that a spreadsheet adds.
std::string cleaned(std::string_view label)
{
    label = trimmed(label.substr(0, label.find_last_not_of(",;\t ") + 1));
    label.remove_prefix(std::min(label.find_first_not_of(kSeparators), label.size()));
    if (label.size() >= 2 && label.front() == '"' && label.back() == '"') {
        return splitCells(label, '\n').front();
    }
    return std::string(label);
}

struct NumberedLabel {
    int index = 0;
    std::string label;
};

std::optional<NumberedLabel> numbered(std::string_view line)
{
    line.remove_prefix(std::min(line.find_first_not_of(",;\t \""), line.size()));
    int index = 0;
    const auto [end, error] = std::from_chars(line.begin(), line.end(), index);
    std::string_view rest(end, line.end());
    rest.remove_prefix(rest.starts_with(".0") ? 2 : 0);
    rest.remove_prefix(rest.starts_with('"') ? 1 : 0);
    const size_t start = rest.find_first_not_of(",;:|\t ");
    if (error != std::errc() || index < 0 || index >= kIndexLimit || start == 0 || start == std::string_view::npos) {
        return std::nullopt;
    }
    return NumberedLabel{index, cleaned(rest.substr(start))};
}

/// Nothing unless every line after the heading has an index of its own.
std::optional<std::vector<std::string>> numberedLabels(const std::vector<std::string_view>& lines)
{
    std::map<int, std::string> byIndex;
    int64_t headings = 0;
    for (const std::string_view line : lines) {
        if (cleaned(line).empty()) {
            continue;
        }
        const std::optional<NumberedLabel> entry = numbered(line);
        if (!entry && byIndex.empty()) {
            ++headings;
        } else if (!entry || !byIndex.emplace(entry->index, entry->label).second) {
            return std::nullopt;
        }
    }
    // Plain labels can start with numbers too, as in "20 km/h", but then not with 0 or 1.
    if (std::ssize(byIndex) < std::max<int64_t>(headings, 2) || byIndex.begin()->first > 1) {
        return std::nullopt;
    }
    std::vector<std::string> labels(byIndex.rbegin()->first + 1);
    for (auto& [index, label] : byIndex) {
        labels[index] = std::move(label);
    }
    return labels;
}

/// The most telling first.
constexpr std::array<std::string_view, 9> kLabelColumns{"display_name", "class_name", "name",    "names",   "label",
                                                        "labels",       "class",      "classes", "category"};
constexpr std::array<std::string_view, 4> kIndexColumns{"index", "id", "idx", "class_id"};

bool isColumnName(std::string_view label)
{
    return std::ranges::count(kLabelColumns, lowerCase(label)) > 0;
}

std::optional<size_t> columnNamed(const std::vector<std::string>& header, std::span<const std::string_view> names)
{
    for (const std::string_view name : names) {
        if (const auto found = std::ranges::find(header, name); found != header.end()) {
            return found - header.begin();
        }
    }
    return std::nullopt;
}

/// A table whose header names an index and a label column, as `index label` lines; nothing for any other file.
std::optional<std::string> namedColumnsOf(const std::vector<std::string_view>& lines)
{
    constexpr size_t kLastHeaderLine = 8;
    for (size_t first = 0; first < std::min(lines.size(), kLastHeaderLine); ++first) {
        const size_t at = lines[first].find_first_of(kSeparators);
        const char separator = at == std::string_view::npos ? ',' : lines[first][at];
        const std::vector<std::string> header = splitCells(lowerCase(lines[first]), separator);
        const std::optional<size_t> index = columnNamed(header, kIndexColumns);
        const std::optional<size_t> label = columnNamed(header, kLabelColumns);
        if (!index || !label) {
            continue;
        }
        std::string pairs;
        for (size_t row = first + 1; row < lines.size(); ++row) {
            const std::vector<std::string> cells = splitCells(lines[row], separator);
            if (cells.size() > std::max(*index, *label) && !cells[*label].empty()) {
                pairs += fmt::format("{} {}\n", cells[*index], cells[*label]);
            }
        }
        return pairs;
    }
    return std::nullopt;
}

} // namespace

std::vector<std::string> parseLabels(std::string_view contents)
{
    const std::string text = decodeText(contents);
    require(text.find('\0') == std::string::npos, "this is not a text file of labels");
    std::vector<std::string_view> lines = splitLines(text);
    std::erase_if(lines, [](std::string_view line) { return line != "#" && isRemark(line); });
    const std::optional<std::string> pairs = namedColumnsOf(lines);
    if (std::optional<std::vector<std::string>> labels = numberedLabels(pairs ? splitLines(*pairs) : lines)) {
        return std::move(*labels);
    }
    require(!pairs, "the table needs two or more labels, each with its own whole index from 0 or 1");
    std::vector<std::string> labels(lines.size());
    std::ranges::transform(lines, labels.begin(), cleaned);
    while (!labels.empty() && labels.back().empty()) {
        labels.pop_back();
    }
    return labels;
}

std::vector<std::string> readLabels(const std::string& path)
{
    return naming(path, [&] {
        const std::string contents = readDataFileHead(path, kLabelFileBytes + 1);
        require(std::ssize(contents) <= kLabelFileBytes, "it is over the limit of {} for labels",
                formatBytes(kLabelFileBytes));
        std::vector<std::string> labels = parseLabels(contents);
        require(!labels.empty(), "there are no labels in it");
        return labels;
    });
}

std::string alignLabels(std::vector<std::string>& labels, int64_t classes)
{
    if (std::ssize(labels) == classes) {
        return {};
    }
    // A blank line holds a class's place only in a file that has a line for every class.
    std::vector<std::string> filled = labels;
    std::erase(filled, "");
    const int64_t extra = std::ssize(filled) - classes;
    if (extra == 0) {
        labels = std::move(filled);
        return {};
    }
    if (extra > 0 && (isColumnName(filled[extra - 1]) || (extra == 1 && lowerCase(filled[0]) == "background"))) {
        labels.assign(filled.begin() + extra, filled.end());
        return fmt::format("the labels start after {}", quotedName(filled[extra - 1]));
    }
    // ImageNet models come with and without a background class; elsewhere nothing says which label is missing.
    if (extra == -1 && classes == 1001) {
        labels = std::move(filled);
        labels.insert(labels.begin(), "background");
        return "there are 1,000 labels for 1,001 classes, so class 0 is taken as the background";
    }
    return fmt::format("there are {} for {} classes, so the names may be shifted; number the lines to be sure",
                       countOf(std::ssize(filled), "label"), formatCount(classes));
}

} // namespace tensorstep
