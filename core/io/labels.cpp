#include "core/io/labels.h"

#include "core/base/parsing.h"
#include "core/io/data_file.h"
#include "core/io/number_table.h"
#include "core/io/structured_labels.h"
#include "core/io/text_encoding.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <optional>
#include <set>
#include <span>

namespace tensorstep {
namespace {

constexpr int64_t kLabelFileBytes = int64_t{64} << 20;
constexpr std::string_view kSeparators = ",;\t";

constexpr std::string_view kPadding = ",;\t ";

std::string unquoted(std::string_view label)
{
    label = trimmed(label);
    const bool isQuoted = label.size() > 2 && label.front() == '"' && label.back() == '"';
    return isQuoted ? splitCells(label, '\n').front() : std::string(label);
}

/// Without the quotes and the empty columns that a spreadsheet adds.
std::string cleaned(std::string_view label)
{
    label = trimmed(label.substr(0, label.find_last_not_of(kPadding) + 1));
    label.remove_prefix(std::min(label.find_first_not_of(kSeparators), label.size()));
    return unquoted(label);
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
    static const RE2 kMark(R"(([.)] +| +- +| *= *|[,;:|\t ]+)[^,;:|\t ])");
    re2::StringPiece afterIndex(rest.data(), rest.size());
    re2::StringPiece mark;
    if (error != std::errc() || index < 0 || index >= kLabelIndexLimit || !RE2::Consume(&afterIndex, kMark, &mark)) {
        return std::nullopt;
    }
    return NumberedLabel{index, cleaned(rest.substr(mark.size()))};
}

/// The other order, as in "<PAD> 0".
std::optional<NumberedLabel> numberedAfter(std::string_view line)
{
    const size_t last = line.find_last_of(kPadding);
    const std::optional<int> index = last == std::string_view::npos ? std::nullopt : parseIndex(line.substr(last + 1));
    if (!index || *index >= kLabelIndexLimit) {
        return std::nullopt;
    }
    return NumberedLabel{*index, unquoted(line.substr(0, last))};
}

/// Nothing unless every line after the heading has an index of its own.
std::optional<std::vector<std::string>> numberedLabels(const std::vector<std::string_view>& lines,
                                                       std::optional<NumberedLabel> (*read)(std::string_view))
{
    std::map<int, std::string> byIndex;
    int64_t headings = 0;
    for (const std::string_view line : lines) {
        const std::optional<NumberedLabel> entry = read(trimmed(line));
        if (!entry && (cleaned(line).empty() || isRemark(line))) {
            continue;
        }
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
    return labelsInOrder(byIndex);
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

int64_t distinctCountOf(const std::vector<std::string>& labels)
{
    std::set<std::string_view> distinct(labels.begin(), labels.end());
    return std::ssize(distinct) - static_cast<int64_t>(distinct.count(""));
}

/// "1 euro" and "2 euro" are labels, not one label with two indices.
bool isMostlyRepeats(const std::vector<std::string>& labels)
{
    return 2 * distinctCountOf(labels) <= std::ssize(labels) - std::ranges::count(labels, "") + 1;
}

/// Numbers after labels are indices only if none is left out. Others are counts of words, or parts of names.
std::optional<std::vector<std::string>> labelsBeforeIndices(const std::vector<std::string_view>& lines)
{
    std::optional<std::vector<std::string>> labels = numberedLabels(lines, numberedAfter);
    if (!labels || distinctCountOf(*labels) != std::ssize(*labels) - (labels->front().empty() ? 1 : 0)) {
        return std::nullopt;
    }
    if (std::ranges::all_of(*labels, [](const std::string& label) { return label.empty() || label.ends_with(':'); })) {
        for (std::string& label : *labels) {
            label = unquoted(label.substr(0, label.size() - 1));
        }
    }
    return labels;
}

/// Every line is a label, since a vocabulary has such as "," and "# 1". Only what most lines share is decoration.
std::vector<std::string> plainLabels(const std::vector<std::string_view>& lines)
{
    const auto inMostLines = [&](auto holds) {
        const auto filled = std::ranges::count_if(lines, [](std::string_view line) { return !line.empty(); });
        return 2 * std::ranges::count_if(lines, holds) > filled;
    };
    const bool isPadded = inMostLines([](std::string_view line) { return cleaned(line) != unquoted(line); });
    const bool hasBullets = inMostLines([](std::string_view line) { return line.starts_with("- "); });
    std::vector<std::string> labels;
    for (std::string_view line : lines) {
        line.remove_prefix(hasBullets && line.starts_with("- ") ? 2 : 0);
        labels.push_back(isPadded ? cleaned(line) : unquoted(line));
    }
    while (!labels.empty() && labels.back().empty()) {
        labels.pop_back();
    }
    return labels;
}

bool mayBeNoLabel(const std::string& line)
{
    return isRemark(line) || (line.size() > 1 && cleaned(line).empty());
}

/// What to tell the user, if `lines` are or can be made the labels of `classes`.
std::optional<std::string> fitToClasses(std::vector<std::string>& lines, int64_t classes)
{
    // A blank line holds a class's place only in a file that has a line for every class.
    const auto gaps = static_cast<int64_t>(std::ssize(lines) != classes ? std::erase(lines, "") : 0);
    if (lines.size() == 1 && classes > 1) {
        const size_t separator = lines[0].find_first_of(";\t");
        lines = splitCells(lines[0], separator == std::string::npos ? ',' : lines[0][separator]);
    }
    const int64_t extra = std::ssize(lines) - classes;
    if (extra > 0 && (isColumnName(lines[extra - 1]) || (extra == 1 && lowerCase(lines[0]) == "background"))) {
        std::string notice = fmt::format("the labels start after {}", quotedName(lines[extra - 1]));
        lines.erase(lines.begin(), lines.begin() + extra);
        return notice;
    }
    // ImageNet models come with and without a background class; elsewhere nothing says which label is missing.
    if (extra == -1 && classes == 1001) {
        lines.insert(lines.begin(), "background");
        return "there are 1,000 labels for 1,001 classes, so class 0 is taken as the background";
    }
    if (extra == 0 && gaps > 0) {
        return fmt::format("the labels fit the {} classes only without their blank lines or unused indices, so they "
                           "are counted from 0 without gaps",
                           formatCount(classes));
    }
    return extra == 0 ? std::optional("") : std::nullopt;
}

} // namespace

std::vector<std::string> parseLabels(std::string_view contents)
{
    const std::string text = decodeText(contents);
    require(text.find('\0') == std::string::npos, "this is not a text file of labels");
    if (std::optional<std::vector<std::string>> labels = structuredLabels(text)) {
        return std::move(*labels);
    }
    const std::vector<std::string_view> lines = splitLines(text);
    const std::optional<std::string> pairs = namedColumnsOf(lines);
    std::optional<std::vector<std::string>> labels = numberedLabels(pairs ? splitLines(*pairs) : lines, numbered);
    require(labels || !pairs, "the table needs two or more labels, each with its own whole index from 0 or 1");
    if (!labels || (!pairs && labels->front().empty() && isMostlyRepeats(*labels))) {
        labels = labelsBeforeIndices(lines);
    }
    return labels ? std::move(*labels) : plainLabels(lines);
}

std::vector<std::string> readLabels(const Path& path)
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
    // Only the number of classes tells a comment from a label that looks like one.
    const auto isLabel = [](const std::string& line) { return !line.empty() && !mayBeNoLabel(line); };
    const auto first =
        std::ranges::any_of(labels, mayBeNoLabel) ? std::ranges::find_if(labels, isLabel) : labels.begin();
    const std::vector<std::string> afterComments(first, labels.end());
    std::vector<std::string> withoutComments = afterComments;
    std::erase_if(withoutComments, mayBeNoLabel);
    for (std::vector<std::string> lines : {labels, afterComments, withoutComments}) {
        const auto comments = std::ranges::count_if(labels, isRemark) - std::ranges::count_if(lines, isRemark);
        if (const std::optional<std::string> notice = fitToClasses(lines, classes)) {
            labels = std::move(lines);
            return notice->empty() && comments > 0
                       ? fmt::format("skipped {} among the labels", countOf(comments, "comment"))
                       : *notice;
        }
    }
    labels = afterComments;
    return fmt::format("it has {} for {} classes, so the names may be shifted; number the lines to be sure",
                       countOf(std::ssize(labels) - std::ranges::count(labels, ""), "label"), formatCount(classes));
}

} // namespace tensorstep
