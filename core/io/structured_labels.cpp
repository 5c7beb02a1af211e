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
constexpr Keys kListKeys{"id2label", "labels", "names", "class_names", "classes", "categories", "label2id"};
constexpr Keys kNameKeys{"display_name", "name", "label", "class_name"};
constexpr Keys kIndexKeys{"id", "index"};

/// YAML lacks the pairs of escapes that JSON writes for such as emoji.
std::string withSurrogatesJoined(std::string_view text)
{
    static const RE2 kPair(R"((?s)(.*?)(\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}))");
    std::string joined;
    re2::StringPiece rest(text.data(), text.size());
    for (std::string before, pair; RE2::Consume(&rest, kPair, &before, &pair);) {
        joined += before + nlohmann::json::parse('"' + pair + '"').get<std::string>();
    }
    return joined.append(rest.data(), rest.size());
}

/// The text as YAML, which JSON is already, and Python's and C's literals nearly.
std::optional<std::string> asYaml(std::string text)
{
    static const RE2 kFence(R"((?m)^```\w*$)");
    RE2::GlobalReplace(&text, kFence, "");
    // After comments and an assignment, a bracket and then a string, a key or a record. A vocabulary's "[PAD]" is none.
    static const RE2 kLiteral(
        R"re(\A(?:\s*(?:#|//).*\n)*(?:.*=)?\s*[\[{(]((?:\s*(?:#|//).*\n)*\s*(?:u?["'].|[\[{]\s*["'\d]|\d+ *:)(?s:.*)))re");
    static const RE2 kBareList(R"(\A\s*\[[^\[\]]*,[^\[\]]*\]\s*\z)");
    static const RE2 kDocument(R"((?m)^(?:labels|names|class_names|classes): *(?:#.*)?(?:[\[{]|\n\s*(?:- |\d+:)))");
    static const RE2 kCComment(R"((?m)(^|[,{"])[ \t]*(?://[^"\n]*$|/\*[^"\n]*?\*/))");
    re2::StringPiece inside;
    if (!RE2::PartialMatch(text, kLiteral, &inside)) {
        return RE2::PartialMatch(text, kBareList) || RE2::PartialMatch(text, kDocument) ? std::optional(text)
                                                                                        : std::nullopt;
    }
    std::string literal = text.substr(inside.data() - text.data() - 1);
    literal.erase(literal.find_last_not_of("; \t\n") + 1);
    if (literal.starts_with('(') && literal.ends_with(')')) {
        literal.front() = '[';
        literal.back() = ']';
    }
    RE2::GlobalReplace(&literal, kCComment, R"(\1)");
    return literal;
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
    // Such as u'cat', or two strings with no comma between them.
    const bool isMisread = name.Tag() == "?" && name.Scalar().find_first_of("\"'") != std::string::npos &&
                           (name.Scalar().ends_with('"') || name.Scalar().ends_with('\''));
    require(!isMisread, "line {}: {} is not one label", name.Mark().line + 1, quotedName(name.Scalar()));
    return name.Scalar();
}

std::vector<std::string> labelsIn(const YAML::Node& list)
{
    const auto allEntries = [&](auto holds) { return std::all_of(list.begin(), list.end(), holds); };
    const bool keysAreIndices = list.IsMap() && allEntries([](const auto& entry) { return indexIn(entry.first); });
    const bool valuesAreIndices = list.IsMap() && allEntries([](const auto& entry) { return indexIn(entry.second); });
    // C's braces read as a map without values.
    const bool onlyKeys = list.IsMap() && allEntries([](const auto& entry) { return entry.second.IsNull(); });
    require(list.IsSequence() || keysAreIndices || valuesAreIndices || onlyKeys,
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
        if (list.IsSequence()) {
            add(indexIn(memberOf(entry, kIndexKeys).value_or(YAML::Node())), entry);
        } else if (keysAreIndices && !onlyKeys && !namesAreNumbers) {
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
        const YAML::Node root = YAML::Load(withSurrogatesJoined(*yaml));
        const std::optional<YAML::Node> inner = memberOf(root, kListKeys);
        return labelsIn(inner && (inner->IsSequence() || inner->IsMap()) ? *inner : root);
    } catch (const YAML::Exception& error) {
        fail("it starts as a list or a map, but cannot be read near line {} of it: {}", error.mark.line + 1,
             printable(error.msg));
    }
}

} // namespace tensorstep
