#include "core/analysis/search/search.h"

#include "core/base/parsing.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <future>
#include <set>

namespace tensorstep {
namespace {

constexpr int64_t kAnyExtent = -2;
constexpr int kNodesWorthAThread = 10'000;

bool containsLowered(std::string_view text, std::string_view part)
{
    if (part.empty()) {
        return true;
    }
    // Setting this bit makes both cases of a letter equal, so most places are ruled out without a full comparison.
    constexpr char kCaseBit = 0x20;
    const size_t last = part.size() - 1;
    for (size_t at = 0; at + last < text.size(); ++at) {
        if ((((text[at] ^ part[0]) | (text[at + last] ^ part[last])) & ~kCaseBit) == 0 &&
            std::ranges::equal(text.substr(at, part.size()), part, {}, [](char letter) { return lowerCase(letter); })) {
            return true;
        }
    }
    return false;
}

/// "1x224x224x3", "1×?×?×3", "[1,*,3]" or "scalar".
std::optional<Shape> parseShape(std::string text)
{
    if (text == "scalar" || text == "[]") {
        return Shape();
    }
    RE2::GlobalReplace(&text, "×|,", "x");
    std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
    Shape shape;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find('x', start), text.size());
        const std::string_view part = std::string_view(text).substr(start, end - start);
        const std::optional<int64_t> extent = part == "?" || part == "*" ? kAnyExtent : parseIndex<int64_t>(part);
        if (!extent) {
            return std::nullopt;
        }
        shape.push_back(*extent);
        start = end + 1;
    }
    return shape;
}

std::optional<DataType> parseType(std::string_view name)
{
    for (int type = 0; type < kDataTypeCount; ++type) {
        if (toString(static_cast<DataType>(type)) == name) {
            return static_cast<DataType>(type);
        }
    }
    return std::nullopt;
}

/// One word of a query. It holds when any of the ways that are set does.
class Term {
public:
    Term(const Model& model, const std::string& word) : codes_(model.operatorCodes.size())
    {
        const std::string text = lowerCase(word);
        const std::string value = text.substr(text.find(':') + 1);
        if (word.starts_with('/')) {
            usePattern(model, word.substr(1, word.size() - (word.size() > 1 && word.ends_with('/') ? 2 : 1)));
        } else if (text.starts_with("op:")) {
            useOperator(model, value);
        } else if (text.starts_with("name:")) {
            name_ = value;
        } else if (text.starts_with("type:")) {
            type_ = parseType(value);
            require(type_.has_value(), "{} is not a data type, such as float32 or int8", quotedName(value));
        } else if (text.starts_with("shape:")) {
            shape_ = parseShape(value);
            require(shape_.has_value(), "{} is not a shape, such as 1x?x?x32", quotedName(value));
        } else {
            usePlainWord(model, text);
        }
        findPorts(model);
    }

    bool holdsForTensor(const Subgraph& subgraph, int tensor) const
    {
        return tensor == tensor_ || describes(subgraph.tensors[tensor]);
    }

    bool holdsForNode(const Subgraph& subgraph, int node) const
    {
        const Operator& op = subgraph.operators[node];
        if (node == node_ || codes_[op.code] || (option_ && hasOption(op))) {
            return true;
        }
        const auto isOutput = [&](int tensor) { return tensor >= 0 && holdsForTensor(subgraph, tensor); };
        const auto isWeight = [&](int tensor) {
            return isConstant(subgraph, tensor) && holdsForTensor(subgraph, tensor);
        };
        return std::ranges::any_of(op.outputs, isOutput) || std::ranges::any_of(op.inputs, isWeight);
    }

private:
    static bool isConstant(const Subgraph& subgraph, int tensor)
    {
        return tensor >= 0 && (subgraph.tensors[tensor].isConstant() || subgraph.tensors[tensor].isVariable);
    }

    void usePattern(const Model& model, const std::string& pattern)
    {
        RE2::Options options(RE2::Quiet);
        options.set_case_sensitive(false);
        pattern_ = std::make_unique<RE2>(pattern, options);
        require(pattern_->ok(), "not a regular expression: {}", printable(pattern_->error()));
        for (size_t code = 0; code < codes_.size(); ++code) {
            codes_[code] = RE2::PartialMatch(model.operatorCodes[code].name(), *pattern_);
        }
    }

    void useOperator(const Model& model, std::string_view part)
    {
        for (size_t code = 0; code < codes_.size(); ++code) {
            codes_[code] = containsLowered(model.operatorCodes[code].name(), part);
        }
    }

    void usePlainWord(const Model& model, const std::string& text)
    {
        const std::optional<int64_t> number = parseIndex<int64_t>(text);
        const std::optional<int64_t> prefixed = parseIndex<int64_t>(text.substr(1));
        if (number) {
            node_ = tensor_ = *number;
        } else if (prefixed && (text[0] == '#' || text[0] == 't')) {
            (text[0] == '#' ? node_ : tensor_) = *prefixed;
        } else {
            name_ = text;
            type_ = parseType(text);
            shape_ = parseShape(text);
            useOperator(model, text);
            if (const size_t sign = text.find('='); sign != std::string::npos) {
                option_ = {text.substr(0, sign), text.substr(sign + 1)};
            }
        }
    }

    void findPorts(const Model& model)
    {
        for (const Signature& signature : model.signatures) {
            for (const auto* ports : {&signature.inputs, &signature.outputs}) {
                for (const Signature::Port& port : *ports) {
                    if (fitsName(port.name)) {
                        ports_.insert(&model.at(TensorId{signature.subgraph, port.tensor}));
                    }
                }
            }
        }
    }

    bool fitsName(const std::string& name) const
    {
        return (name_ && containsLowered(name, *name_)) || (pattern_ && RE2::PartialMatch(name, *pattern_));
    }

    bool describes(const TensorInfo& info) const
    {
        const auto fits = [](int64_t wanted, int64_t extent) { return wanted == kAnyExtent || wanted == extent; };
        return info.type == type_ || (shape_ && std::ranges::equal(*shape_, info.shape, fits)) || fitsName(info.name) ||
               ports_.contains(&info);
    }

    bool hasOption(const Operator& op) const
    {
        const auto matches = [&](const Options::Field& field) {
            if (!containsLowered(field.name, option_->first)) {
                return false;
            }
            std::string value = lowerCase(toString(field));
            std::erase(value, ' ');
            return option_->second.empty() || value == option_->second;
        };
        const auto custom = op.customOptions.empty() ? std::nullopt : decodeFlexBufferMap(op.customOptions);
        return std::ranges::any_of((custom ? *custom : op.options).fields(), matches);
    }

    std::vector<bool> codes_;
    int64_t node_ = -1;
    int64_t tensor_ = -1;
    std::optional<std::string> name_;
    std::optional<DataType> type_;
    std::optional<Shape> shape_;
    /// Part of its name, and its whole value or nothing.
    std::optional<std::pair<std::string, std::string>> option_;
    std::unique_ptr<RE2> pattern_;
    /// The inputs and outputs whose name in a signature fits.
    std::set<const TensorInfo*> ports_;
};

/// Splits at spaces, except inside [] and //.
std::vector<Term> parseQuery(const Model& model, std::string_view query)
{
    static const RE2 kWord(R"(\s*(/.*/|(?:\[[^\]]*\]|\S)+))");
    std::vector<Term> terms;
    re2::StringPiece rest(query.data(), query.size());
    for (std::string word; RE2::Consume(&rest, kWord, &word);) {
        if (!word.starts_with('/')) {
            std::erase(word, ' ');
        }
        terms.emplace_back(model, word);
    }
    return terms;
}

} // namespace

std::vector<SearchMatch> searchModel(const Model& model, std::string_view query, const CancelFlag& cancel)
{
    const std::vector<Term> terms = parseQuery(model, query);
    std::vector<SearchMatch> matches;
    for (int index = 0; index < std::ssize(model.subgraphs) && !terms.empty(); ++index) {
        const Subgraph& subgraph = model.subgraphs[index];
        for (const int tensor : subgraph.inputs) {
            if (tensor >= 0 &&
                std::ranges::all_of(terms, [&](const Term& term) { return term.holdsForTensor(subgraph, tensor); })) {
                matches.push_back({.subgraph = index, .tensor = tensor});
            }
        }
        const auto scan = [&](int first, int end, std::vector<SearchMatch>& found) {
            for (int node = first; node < end; ++node) {
                cancel.throwIfRequested();
                if (std::ranges::all_of(terms, [&](const Term& term) { return term.holdsForNode(subgraph, node); })) {
                    found.push_back({.subgraph = index, .node = node});
                }
            }
        };
        const auto count = static_cast<int>(subgraph.operators.size());
        std::vector<SearchMatch> later;
        const auto policy =
            count >= kNodesWorthAThread ? std::launch::async | std::launch::deferred : std::launch::deferred;
        std::future<void> secondHalf = std::async(policy, scan, count / 2, count, std::ref(later));
        scan(0, count / 2, matches);
        secondHalf.get();
        matches.insert(matches.end(), later.begin(), later.end());
    }
    return matches;
}

} // namespace tensorstep
