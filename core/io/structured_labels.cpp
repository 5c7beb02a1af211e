#include "core/io/structured_labels.h"

#include "core/base/error.h"
#include "core/base/parsing.h"
#include "core/base/text.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace tensorstep {
namespace {

using Keys = std::initializer_list<const char*>;

/// The most telling first.
constexpr Keys kListKeys{"id2label",    "labels",  "class_labels", "names",
                         "class_names", "classes", "categories",   "label2id"};
constexpr Keys kNameKeys{"display_name", "name", "label", "class_name"};
constexpr Keys kIndexKeys{"id", "index"};

constexpr std::string_view kString = R"re([ub]?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'))re";
constexpr std::string_view kComment = R"((?:#|//).*|/\*(?s:.*?)\*/)";

/// A string of JSON, Python or C in YAML's double quotes, without the quotes.
std::string yamlStringOf(std::string_view literal)
{
    static const RE2 kPiece(R"((\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2})|(\\.|.))");
    const size_t first = literal.find_first_of("\"'") + 1;
    re2::StringPiece rest(&literal[first], literal.size() - first - 1);
    std::string text;
    for (std::string pair, piece; RE2::Consume(&rest, kPiece, &pair, &piece);) {
        // YAML lacks the pairs of escapes that JSON writes for such as emoji.
        text += !pair.empty()      ? nlohmann::json::parse('"' + pair + '"').get<std::string>()
                : piece == R"(\')" ? "'"
                : piece == "\""    ? R"(\")"
                                   : piece;
    }
    return text;
}

/// Takes a bracketed literal of JSON, Python or C from the start of `rest`, and gives it as YAML.
std::string takeLiteral(re2::StringPiece& rest)
{
    static const RE2 kToken(fmt::format(R"(({})|{}|((?s:.)))", kString, kComment));
    static const RE2 kNextString(fmt::format(R"(\s*({}))", kString));
    // NumPy prints no commas. Where there are some, neighbouring strings are one, as in Python and C.
    std::string bare(rest.data(), rest.size());
    RE2::GlobalReplace(&bare, kNextString, "");
    const std::string_view betweenStrings = bare.find(',') == std::string::npos ? R"(", ")" : "";
    std::string yaml;
    // Where each open bracket stands in `yaml`. Braces hold a list, as in C, unless a colon makes them a map.
    std::vector<size_t> open;
    for (std::string quoted, other; (yaml.empty() || !open.empty()) && RE2::Consume(&rest, kToken, &quoted, &other);) {
        if (!quoted.empty()) {
            yaml += '"' + yamlStringOf(quoted);
            while (RE2::Consume(&rest, kNextString, &quoted)) {
                yaml.append(betweenStrings).append(yamlStringOf(quoted));
            }
            other = "\"";
        } else if (other.find_first_of("[{(") == 0) {
            open.push_back(yaml.size());
            other = "[";
        } else if (other == ":" && !open.empty()) {
            yaml[open.back()] = '{';
            other = ": ";
        } else if (other.find_first_of("]})") == 0 && !open.empty()) {
            other = yaml[open.back()] == '{' ? "}" : "]";
            open.pop_back();
        }
        yaml += other;
    }
    return yaml;
}

/// Nothing for lines of labels, such as a vocabulary that starts with "[PAD]".
std::optional<std::string> asYaml(std::string text)
{
    static const RE2 kFence(R"((?m)^```\w*$)");
    // Items that were copied without their brackets.
    static const RE2 kItems(R"(\A\s*(\d+ *: *)?'[^'\n]+',\s*(?:\d+ *: *)?['"])");
    // A bracket, and then a string or a key.
    static const std::string kOpening =
        fmt::format(R"((?:[\[{{(](?:\s|{1})*)+(?:{0}\s*[,:\]}})'"#/]|\d+ *(?::|, *['"])))", kString, kComment);
    // Lines of code, and then an assignment or a call.
    static const RE2 kPreamble(
        fmt::format(R"(\A((?:\s*(?:{0}|(?:import|from|namespace|>>>) .*|In \[.*|.*;|\w+ = .*)\n)*?)"
                    R"(\s*(?:.*=|Out\[\d+\]:)?\s*(?:[\w.]+\(?)?){1})",
                    kComment, kOpening));
    static const RE2 kAnother(kOpening);
    static const RE2 kBareList(R"(\A\s*\[[^\[\]]*,[^\[\]]*\]\s*\z)");
    static const RE2 kDocument(R"((?m)^(?:labels|names|class_names|classes): *(?:#.*)?(?:[\[{]|\n\s*(?:- |\d+:)))");
    RE2::GlobalReplace(&text, kFence, "");
    if (std::string key; RE2::PartialMatch(text, kItems, &key)) {
        text = key.empty() ? "[" + text + "\n]" : "{" + text + "\n}";
    }
    re2::StringPiece preamble;
    if (!RE2::PartialMatch(text, kPreamble, &preamble)) {
        return RE2::PartialMatch(text, kBareList) || RE2::PartialMatch(text, kDocument) ? std::optional(text)
                                                                                        : std::nullopt;
    }
    re2::StringPiece rest(text);
    rest.remove_prefix(preamble.size());
    std::string yaml = takeLiteral(rest);
    require(!RE2::PartialMatch(rest, kAnother), "it holds more than one list or map; keep only that of the labels");
    return yaml;
}

std::optional<YAML::Node> memberOf(const YAML::Node& map, Keys keys)
{
    const auto* found =
        std::ranges::find_if(keys, [&](const char* key) { return map.IsMap() && map[key].IsDefined(); });
    return found != keys.end() ? std::optional(map[*found]) : std::nullopt;
}

std::optional<int> indexIn(const YAML::Node& node)
{
    return node.IsScalar() ? parseIndex(node.Scalar()) : std::nullopt;
}

std::string nameIn(const YAML::Node& entry)
{
    // Keras pairs each name with its WordNet id, as in ["n01440764", "tench"].
    const bool isPair = entry.IsSequence() && entry.size() == 2 && !indexIn(entry[0]) && !indexIn(entry[1]);
    const YAML::Node name = isPair ? entry[1] : memberOf(entry, kNameKeys).value_or(entry);
    require(name.IsScalar() || name.IsNull(), "line {}: expected a label", name.Mark().line + 1);
    // What is not in quotes here is an expression, such as kind + " cat".
    const bool isCode = name.Tag() == "?" && name.Scalar().ends_with('"');
    require(!isCode, "line {}: {} is not one label", name.Mark().line + 1, quotedName(name.Scalar()));
    return name.Scalar();
}

std::vector<std::string> labelsIn(const YAML::Node& list)
{
    const auto allEntries = [&](auto holds) { return std::all_of(list.begin(), list.end(), holds); };
    const bool keysAreIndices = list.IsMap() && allEntries([](const auto& entry) { return indexIn(entry.first); });
    const bool valuesAreIndices = list.IsMap() && allEntries([](const auto& entry) { return indexIn(entry.second); });
    require(list.IsSequence() || keysAreIndices || valuesAreIndices,
            "it holds neither a list of labels nor a map between labels and indices");
    // Folders named by number give {"1": 0, "10": 1, "2": 2}: only the indices are written as numbers.
    const bool namesAreNumbers = valuesAreIndices && allEntries([](const auto& entry) {
                                     return entry.first.Tag() == "!" && entry.second.Tag() == "?";
                                 });

    std::map<int, std::string> byIndex;
    const auto add = [&](std::optional<int> stated, const YAML::Node& name) {
        const int index = stated.value_or(static_cast<int>(byIndex.size()));
        require(index < kLabelIndexLimit, "the index {} is too large", index);
        require(byIndex.emplace(index, nameIn(name)).second, "two labels have the index {}", index);
    };
    for (const auto& entry : list) {
        if (list.IsSequence() && entry.IsSequence() && entry.size() == 2 && (indexIn(entry[0]) || indexIn(entry[1]))) {
            const int indexAt = indexIn(entry[0]) && entry[0].Tag() == "?" ? 0 : indexIn(entry[1]) ? 1 : 0;
            add(indexIn(entry[indexAt]), entry[1 - indexAt]);
        } else if (list.IsSequence()) {
            add(indexIn(memberOf(entry, kIndexKeys).value_or(YAML::Node())), entry);
        } else if (keysAreIndices && !namesAreNumbers) {
            add(indexIn(entry.first), entry.second);
        } else {
            add(indexIn(entry.second), entry.first);
        }
    }
    return labelsInOrder(byIndex);
}

} // namespace

std::vector<std::string> labelsInOrder(const std::map<int, std::string>& byIndex)
{
    std::vector<std::string> labels(byIndex.empty() ? 0 : byIndex.rbegin()->first + 1);
    for (const auto& [index, label] : byIndex) {
        labels[index] = label;
    }
    return labels;
}

std::optional<std::vector<std::string>> structuredLabels(const std::string& text)
{
    static const RE2 kDetectionMap(R"((?m)^\s*item *:? *\{)");
    require(!RE2::PartialMatch(text, kDetectionMap),
            "this is a label map of the Object Detection API, whose ids a converted model may or may not keep; "
            "list the names one a line, from the model's class 0");
    const std::optional<std::string> yaml = asYaml(text);
    if (!yaml) {
        return std::nullopt;
    }
    try {
        const YAML::Node root = YAML::Load(*yaml);
        const std::optional<YAML::Node> inner = memberOf(root, kListKeys);
        return labelsIn(inner && (inner->IsSequence() || inner->IsMap()) ? *inner : root);
    } catch (const YAML::Exception& error) {
        fail("it starts as a list or a map, but cannot be read near line {} of it: {}", error.mark.line + 1,
             printable(error.msg));
    }
}

} // namespace tensorstep
