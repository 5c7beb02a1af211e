#include "core/io/number_table.h"

#include "core/base/text.h"
#include "core/io/pasted_numbers.h"
#include "core/io/text_encoding.h"
#include "core/runtime/elements.h"

#include <re2/re2.h>

#include <charconv>
#include <optional>

namespace tensorstep {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kPunctuation = ",;|\t \"'";

struct Line {
    int64_t number = 0;
    std::string text;
    std::vector<std::string> cells = {};
};

struct Number {
    double real = 0;
    std::optional<int64_t> integer;
};

void replaceAll(std::string& text, std::string_view part, std::string_view replacement)
{
    std::string replaced;
    size_t from = 0;
    for (size_t at = 0; (at = text.find(part, from)) != kNone; from = at + part.size()) {
        replaced.append(text, from, at - from).append(replacement);
    }
    if (from > 0) {
        text = replaced.append(text, from);
    }
}

std::vector<std::string_view> tokensOf(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> tokens;
    for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != kNone; at += tokens.back().size()) {
        tokens.push_back(text.substr(at, text.find_first_of(separators, at) - at));
    }
    return tokens;
}

std::optional<Number> parseNumber(std::string_view text)
{
    // A spreadsheet marks a number that it keeps as text with ' or =.
    text.remove_prefix(std::min(text.find_first_not_of("+'="), text.size()));
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    int64_t integer = 0;
    const auto whole =
        std::from_chars(text.begin() + (hexadecimal ? 2 : 0), text.end(), integer, hexadecimal ? 16 : 10);
    if (whole.ec == std::errc() && whole.ptr == text.end()) {
        return Number{static_cast<double>(integer), integer};
    }
    double real = 0;
    const auto fraction = std::from_chars(text.begin(), text.end(), real);
    if (fraction.ec == std::errc() && fraction.ptr == text.end()) {
        return Number{real, std::nullopt};
    }
    const std::string word = lowerCase(text);
    if (word == "true" || word == "false") {
        return Number{word == "true" ? 1.0 : 0.0, word == "true" ? 1 : 0};
    }
    return std::nullopt;
}

bool isTimeOrDate(std::string_view text)
{
    static const RE2 kStart(R"(\d+:\d\d|\d{1,4}(?:-\d\d?-|/\d\d?/|\.\d\d?\.)\d\d)");
    re2::StringPiece rest(text.data(), text.size());
    return RE2::Consume(&rest, kStart);
}

/// A line of data with a slip in it must not pass for a heading. Times are found in both.
bool isHeading(std::string_view line)
{
    int64_t numbers = 0;
    int64_t others = 0;
    for (const std::string_view token : tokensOf(line, ",;|\t\"")) {
        const std::vector<std::string_view> words = tokensOf(token, " '");
        if (const auto word = std::ranges::find_if_not(words, isTimeOrDate); word != words.end()) {
            ++(parseNumber(*word) ? numbers : others);
        }
    }
    return numbers == 0 || numbers < others;
}

std::vector<Line> dataLines(std::string_view text, std::string_view& lastHeading, std::vector<std::string>& notices)
{
    std::vector<Line> lines;
    int64_t number = 0;
    int64_t headings = 0;
    for (const std::string_view raw : splitLines(text)) {
        ++number;
        std::string line(raw);
        replaceAll(line, "\u2212", "-");
        replaceAll(line, "\u00a0", " ");
        replaceAll(line, "\u202f", " ");
        std::ranges::replace_if(line, [](char c) { return c == '[' || c == ']' || c == '{' || c == '}'; }, ' ');
        const size_t first = line.find_first_not_of(kPunctuation);
        if (first == kNone || isRemark(std::string_view(line).substr(first))) {
            continue;
        }
        if (lines.empty() && isHeading(line)) {
            ++headings;
            lastHeading = raw;
        } else {
            lines.push_back({number, std::move(line)});
        }
    }
    require(!lines.empty(), "there are no numbers{}",
            headings == 0 ? "" : fmt::format(" in {}", quotedName(lastHeading)));
    if (headings > 0) {
        notices.push_back(
            fmt::format("skipped the heading {}{}", quotedName(lastHeading),
                        headings == 1 ? "" : fmt::format(" and {} above it", countOf(headings - 1, "line"))));
    }
    return lines;
}

bool anyLineHas(const std::vector<Line>& lines, char character)
{
    return std::ranges::any_of(lines, [&](const Line& line) { return trimmed(line.text).find(character) != kNone; });
}

/// Whether "0,5" could as well be one number as two, on every line.
bool commasMayBeDecimal(const std::vector<Line>& lines)
{
    const auto isOneNumber = [](std::string_view token) {
        const size_t comma = token.find(',');
        return comma == kNone || (comma == token.rfind(',') && token.find_first_of(kDigits, comma) == comma + 1);
    };
    return !anyLineHas(lines, '.') && !anyLineHas(lines, '"') && std::ranges::all_of(lines, [&](const Line& line) {
        return std::ranges::all_of(tokensOf(line.text, kBlanks), isOneNumber);
    });
}

/// A space stands for any run of blanks.
char separatorOf(const std::vector<Line>& lines, std::string_view heading, int64_t expectedCount)
{
    for (const char candidate : {';', '|'}) {
        if (anyLineHas(lines, candidate)) {
            return candidate;
        }
    }
    const bool commaThenBlank = std::ranges::any_of(
        lines, [](const Line& line) { return line.text.find(", ") != kNone || line.text.find(",\t") != kNone; });
    if (!commaThenBlank && anyLineHas(lines, '\t')) {
        return '\t';
    }
    if (!anyLineHas(lines, ',')) {
        return ' ';
    }
    if (!commasMayBeDecimal(lines)) {
        return ',';
    }
    // "left,right" names two columns; "weight, in kg" is prose.
    if (heading.find(", ") == kNone && std::ranges::count(heading, ',') > 0 &&
        std::ranges::count(heading, ',') == std::ranges::count(lines.front().text, ',')) {
        return ',';
    }
    int64_t asDecimals = 0;
    int64_t asColumns = 0;
    for (const Line& line : lines) {
        asDecimals += std::ssize(tokensOf(line.text, kBlanks));
        asColumns += std::ssize(tokensOf(line.text, ", \t"));
    }
    const Line& example = *std::ranges::find_if(lines, [](const Line& line) { return line.text.find(',') != kNone; });
    require(asDecimals == expectedCount || asColumns == expectedCount,
            "line {}: the comma in {} may be a decimal comma or a separator, and neither gives {}; "
            "write decimal points, or separate with semicolons",
            example.number, quotedName(trimmed(example.text)), countOf(expectedCount, "value"));
    return asDecimals == expectedCount ? ' ' : ',';
}

void splitIntoCells(std::vector<Line>& lines, char separator)
{
    size_t margin = kNone;
    for (Line& line : lines) {
        if (separator == ' ') {
            for (const std::string_view token : tokensOf(line.text, " \t\"")) {
                line.cells.emplace_back(token);
            }
        } else {
            line.cells = splitCells(line.text, separator);
        }
        while (!line.cells.empty() && line.cells.back().empty()) {
            line.cells.pop_back();
        }
        const auto filled = std::ranges::find_if(line.cells, [](const std::string& cell) { return !cell.empty(); });
        margin = std::min<size_t>(margin, filled - line.cells.begin());
    }
    for (Line& line : lines) {
        line.cells.erase(line.cells.begin(), line.cells.begin() + static_cast<ptrdiff_t>(margin));
    }
}

/// "1,234" or "12 345 678": up to three digits without a leading zero, then groups of three.
bool isGrouped(std::string_view whole, std::string_view mark)
{
    whole.remove_prefix(whole.starts_with('-') || whole.starts_with('+') ? 1 : 0);
    const size_t lead = whole.find_first_not_of(kDigits);
    if (lead == 0 || lead > 3 || whole[0] == '0' || (whole.size() - lead) % 4 != 0) {
        return false;
    }
    for (size_t at = lead; at < whole.size(); at += 4) {
        if (mark.find(whole[at]) == kNone || whole.substr(at + 1, 3).find_first_not_of(kDigits) != kNone) {
            return false;
        }
    }
    return true;
}

/// The decimal mark is that of the first number that can be read in only one way.
char decimalMarkOf(const std::vector<Line>& lines, char separator)
{
    const Line* doubtfulLine = nullptr;
    std::string_view doubtful;
    for (const Line& line : lines) {
        for (const std::string& cell : line.cells) {
            const size_t last = cell.find_last_of(".,");
            if (last == kNone) {
                continue;
            }
            if (!isGrouped(cell, {&cell[last], 1})) {
                return cell[last];
            }
            if (cell.find(cell[last]) != last) {
                return cell[last] == ',' ? '.' : ',';
            }
            if (cell[last] == ',' && doubtfulLine == nullptr) {
                doubtfulLine = &line;
                doubtful = cell;
            }
        }
    }
    if (doubtfulLine != nullptr && (separator != ';' || anyLineHas(lines, '.'))) {
        fail("line {}: the comma in {} may mark decimals or thousands; write decimal points, and no thousands marks",
             doubtfulLine->number, quotedName(doubtful));
    }
    return doubtfulLine != nullptr ? ',' : '.';
}

Number numberIn(const Line& line, size_t column, char decimalMark)
{
    std::string text = line.cells[column];
    require(!text.empty(), "line {}: value {} is empty", line.number, column + 1);
    const std::string_view thousandsMarks = decimalMark == ',' ? ". '" : ", '";
    if (isGrouped(std::string_view(text).substr(0, text.find(decimalMark)), thousandsMarks)) {
        std::erase_if(text, [&](char character) { return thousandsMarks.find(character) != kNone; });
    }
    require(text.find(decimalMark == ',' ? '.' : ',') == kNone,
            "line {}: {} has another decimal mark than the numbers before it", line.number,
            quotedName(line.cells[column]));
    std::ranges::replace(text, ',', '.');
    const std::optional<Number> number = parseNumber(text);
    require(number.has_value(), "line {}: {} is not a number", line.number, quotedName(line.cells[column]));
    return *number;
}

void dropColumn(std::vector<Line>& lines, int64_t column)
{
    for (Line& line : lines) {
        line.cells.erase(line.cells.begin() + column);
    }
}

bool isRectangular(const std::vector<Line>& lines)
{
    return std::ranges::all_of(lines,
                               [&](const Line& line) { return line.cells.size() == lines.front().cells.size(); });
}

/// Such as names, remarks or the time of day. A lone row is not enough to tell a word from a slip.
void dropWordColumns(std::vector<Line>& lines, std::vector<std::string>& names, std::vector<std::string>& notices)
{
    for (auto column = std::ssize(lines.front().cells) - 1; column >= 0; --column) {
        const auto hasWord = [&](const Line& line) {
            const std::string_view cell = column < std::ssize(line.cells) ? line.cells[column] : std::string_view();
            const bool isWord = lines.size() > 1 && (cell.find(':') != kNone || cell.find_first_of(kDigits) == kNone);
            // In "10:00:01 0.5", a value would go with the time.
            const std::string_view tail = cell.substr(cell.rfind(' ') + 1);
            const bool hidesValue = isTimeOrDate(cell) && !tail.starts_with('+') && parseNumber(tail);
            return !cell.empty() && !parseNumber(cell) && !hidesValue && (isWord || isTimeOrDate(cell));
        };
        if (std::ranges::all_of(lines, hasWord)) {
            const std::string& first = lines.front().cells[column];
            notices.push_back(fmt::format("skipped the column of {} that starts with {}",
                                          isTimeOrDate(first) ? "times" : "words", quotedName(first)));
            if (names.size() == lines.front().cells.size()) {
                names.erase(names.begin() + column);
            }
            dropColumn(lines, column);
        }
    }
}

bool namesTime(const std::string& name)
{
    static const RE2 kName(R"((?i)t|ms|(?:time|timestamp|millis|micros|seconds|elapsed|epoch)(?:[ _(\[].*)?)");
    return RE2::FullMatch(name, kName);
}

/// Columns of numbers that the heading calls the time, until the rest fit the tensor.
void dropNamedTimes(std::vector<Line>& lines, std::vector<std::string>& names, int64_t count, CountOf counted,
                    std::vector<std::string>& notices)
{
    const int64_t columns = std::ssize(lines.front().cells);
    if (std::ssize(names) != columns || !isRectangular(lines)) {
        return;
    }
    const auto fits = [&](int64_t kept) {
        return counted == CountOf::FixedTensor ? std::ssize(lines) * kept == count : count % kept == 0;
    };
    std::vector<int64_t> times;
    for (int64_t column = 0; column < columns && !fits(columns - std::ssize(times)); ++column) {
        if (namesTime(names[column]) && std::ssize(times) + 1 < columns) {
            times.push_back(column);
        }
    }
    if (counted == CountOf::FixedTensor && !fits(columns - std::ssize(times))) {
        return;
    }
    for (int64_t dropped = 0; const int64_t original : times) {
        const int64_t column = original - dropped++;
        notices.push_back(fmt::format("skipped the column of times named {}", quotedName(names[column])));
        names.erase(names.begin() + column);
        dropColumn(lines, column);
    }
}

/// pandas numbers rows and columns from 0 unless told not to, and leaves the corner empty.
void dropNumbering(std::vector<Line>& lines, int64_t expectedCount, std::vector<std::string>& notices)
{
    const auto countsUp = [](int64_t length, const auto& cellAt) {
        // A short run from 1 is too likely to be data.
        const int first = length > 3 && cellAt(0) == "1" ? 1 : 0;
        for (int64_t i = 0; i < length; ++i) {
            if (cellAt(i) != std::to_string(first + i)) {
                return false;
            }
        }
        return true;
    };
    const int64_t columns = std::ssize(lines.front().cells);
    if (columns == 0 || !isRectangular(lines)) {
        return;
    }
    const int corner = lines.front().cells.front().empty() ? 1 : 0;
    if ((std::ssize(lines) - 1) * (columns - corner) == expectedCount && expectedCount > 0 &&
        countsUp(columns - corner, [&](int64_t i) { return lines.front().cells[i + corner]; })) {
        lines.erase(lines.begin());
        notices.emplace_back("skipped the first row, which numbers the columns");
    }
    if (std::ssize(lines) * (columns - 1) == expectedCount && expectedCount > 0 &&
        countsUp(std::ssize(lines), [&](int64_t i) { return lines[i].cells.front(); })) {
        dropColumn(lines, 0);
        notices.emplace_back("skipped the first column, which numbers the rows");
    }
}

} // namespace

std::vector<std::string> splitCells(std::string_view line, char separator)
{
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (size_t at = 0; at < line.size(); ++at) {
        if (quoted && line.substr(at, 2) == "\"\"") {
            cells.back() += line[at++];
        } else if (line[at] == '"') {
            quoted = !quoted;
        } else if (line[at] == separator && !quoted) {
            cells.emplace_back();
        } else {
            cells.back() += line[at];
        }
    }
    for (std::string& cell : cells) {
        cell = std::string(trimmed(cell));
    }
    return cells;
}

Tensor parseNumberTable(std::string_view text, int64_t count, CountOf counted, std::vector<std::string>& notices)
{
    const PastedNumbers pasted = withoutSyntax(text);
    std::string_view heading;
    std::vector<Line> lines = dataLines(pasted.text, heading, notices);
    const int64_t expectedCount = counted == CountOf::EachRow ? checkedProduct(count, std::ssize(lines)) : count;
    const char separator = separatorOf(lines, heading, expectedCount);
    splitIntoCells(lines, separator);
    std::vector<std::string> names = splitCells(heading, separator);
    std::erase(names, "");
    dropWordColumns(lines, names, notices);
    dropNamedTimes(lines, names, count, counted, notices);
    if (counted == CountOf::FixedTensor) {
        dropNumbering(lines, expectedCount, notices);
    }
    const char decimalMark = decimalMarkOf(lines, separator);

    std::vector<double> reals;
    std::vector<int64_t> integers;
    for (const Line& line : lines) {
        for (size_t column = 0; column < line.cells.size(); ++column) {
            const Number number = numberIn(line, column, decimalMark);
            reals.push_back(number.real);
            if (number.integer) {
                integers.push_back(*number.integer);
            }
        }
    }
    if (const auto time = std::ranges::find_if(names, namesTime);
        time != names.end() && std::ssize(reals) == expectedCount) {
        notices.push_back(
            fmt::format("the column {} is among the values: without it there would be too few", quotedName(*time)));
    }
    const int64_t columns = std::ssize(lines.front().cells);
    Shape shape{std::ssize(lines), columns};
    const auto odd = std::ranges::find_if(lines, [&](const Line& line) { return std::ssize(line.cells) != columns; });
    if (odd != lines.end()) {
        const std::string ragged = fmt::format("line {} has {}, but line {} has {}", odd->number,
                                               countOf(std::ssize(odd->cells), "value"), lines.front().number, columns);
        require(pasted.wraps || std::ssize(reals) == expectedCount, "{}", ragged);
        if (!pasted.wraps) {
            notices.push_back(ragged + "; the values are taken in order, whatever their lines");
        }
        shape = {std::ssize(reals)};
    }
    return integers.size() == reals.size() ? Tensor::of(shape, integers) : Tensor::of(shape, reals);
}

Tensor withoutRisingTimes(const Tensor& table, std::vector<std::string>& notices)
{
    constexpr int64_t kFewestRows = 4;
    const int64_t rows = table.shape()[0];
    const int64_t columns = table.shape()[1];
    bool rises = columns > 1 && rows >= kFewestRows;
    for (int64_t row = 1; rises && row < rows; ++row) {
        rises = numberAt(table, row * columns) > numberAt(table, (row - 1) * columns);
    }
    if (!rises) {
        return table;
    }
    notices.emplace_back("the first column only rises, so it is taken for the time and left out");
    Tensor rest = Tensor::uninitialized(table.type(), {rows, columns - 1});
    const int64_t size = byteSizeOf(table.type(), 1);
    for (int64_t row = 0; row < rows; ++row) {
        copyBytes(&rest.mutableBytes()[row * (columns - 1) * size], &table.bytes()[(row * columns + 1) * size],
                  (columns - 1) * size);
    }
    return rest;
}

} // namespace tensorstep
