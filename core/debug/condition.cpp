#include "core/debug/condition.h"

#include "core/base/parsing.h"
#include "core/base/text.h"
#include "core/debug/value_summary.h"
#include "core/runtime/elements.h"

#include <array>
#include <charconv>
#include <cmath>

namespace tensorstep {
namespace {

using Measure = Condition::Measure;
using Relation = Condition::Relation;
using Comparison = Condition::Comparison;

constexpr std::array<std::string_view, 6> kMeasureNames{"min", "max", "absmax", "mean", "zeros", "saturated"};
/// Longer spellings first, so that "<=" is not read as "<".
constexpr std::array<std::pair<std::string_view, Relation>, 7> kRelations{{{"<=", Relation::LessOrEqual},
                                                                           {">=", Relation::GreaterOrEqual},
                                                                           {"==", Relation::Equal},
                                                                           {"!=", Relation::NotEqual},
                                                                           {"<", Relation::Less},
                                                                           {">", Relation::Greater},
                                                                           {"=", Relation::Equal}}};

class Reader {
public:
    explicit Reader(std::string_view text) : whole_(text), rest_(text) {}

    bool atEnd()
    {
        skipSpaces();
        return rest_.empty();
    }

    bool take(std::string_view token)
    {
        skipSpaces();
        const auto isLetter = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; };
        const auto sameLetter = [](char a, char b) { return lowerCase(a) == b; };
        const bool matches = std::ranges::equal(rest_.substr(0, token.size()), token, sameLetter);
        if (!matches || (isLetter(token[0]) && rest_.size() > token.size() && isLetter(rest_[token.size()]))) {
            return false;
        }
        rest_.remove_prefix(token.size());
        return true;
    }

    Comparison comparison()
    {
        if (take("nan")) {
            return {Measure::NonFinite, Relation::Greater, 0};
        }
        if (take("saturation")) {
            return {Measure::Saturated, Relation::Greater, Condition::kSaturation};
        }
        const auto name = std::ranges::find_if(kMeasureNames, [&](std::string_view word) { return take(word); });
        if (name == kMeasureNames.end()) {
            expected("nan, saturation, min, max, absmax, mean, zeros or saturated");
        }
        const auto relation = std::ranges::find_if(kRelations, [&](const auto& entry) { return take(entry.first); });
        if (relation == kRelations.end()) {
            expected("one of < <= > >= == !=");
        }
        return {static_cast<Measure>(name - kMeasureNames.begin()), relation->second, number()};
    }

    [[noreturn]] void expected(std::string_view what) const
    {
        fail("in the condition {}, expected {} at {}", quotedName(whole_), what,
             rest_.empty() ? "the end" : quotedName(rest_));
    }

private:
    void skipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

    double number()
    {
        take("+");
        double value = 0;
        const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
        if (error != std::errc() || std::isnan(value)) {
            expected("a number");
        }
        rest_.remove_prefix(end - rest_.begin());
        return take("%") ? value / 100 : value;
    }

    std::string_view whole_;
    std::string_view rest_;
};

bool holds(const Comparison& comparison, double measured)
{
    switch (comparison.relation) {
    case Relation::Less: return measured < comparison.threshold;
    case Relation::LessOrEqual: return measured <= comparison.threshold;
    case Relation::Greater: return measured > comparison.threshold;
    case Relation::GreaterOrEqual: return measured >= comparison.threshold;
    case Relation::Equal: return measured == comparison.threshold;
    case Relation::NotEqual: return measured != comparison.threshold;
    }
    return false;
}

class Subject {
public:
    Subject(const Model& model, TensorId id, const Tensor& value)
        : value_(value),
          mapping_(RealMapping::ofValue(model, id, value)),
          summary_(summarize(value, mapping_)),
          clipping_(expectedClipping(model.at(id)))
    {
        // An infinity is a maximum too, although the summary leaves it out.
        for (int64_t i = 0; summary_.nonFinite > 0 && i < value.count(); ++i) {
            if (const double real = realAt(i); std::isinf(real)) {
                summary_.min = std::min(summary_.min, real);
                summary_.max = std::max(summary_.max, real);
            }
        }
    }

    bool satisfies(const Comparison& comparison) const
    {
        const bool needsNumbers = comparison.measure <= Measure::Mean;
        return (!needsNumbers || summary_.min <= summary_.max) && holds(comparison, measure(comparison.measure));
    }

    Condition::Match evidence(Measure what) const
    {
        const std::optional<int64_t> element = elementShowing(what);
        if (what == Measure::NonFinite && element) {
            return {element, fmt::format("element {} is {}", *element, elementText(value_, *element))};
        }
        if (what == Measure::Zeros || what == Measure::Saturated) {
            return {element, fmt::format("{:.1f}% of its elements are {}", 100 * measure(what),
                                         what == Measure::Zeros ? "zero" : "saturated")};
        }
        return {element, fmt::format("its {} is {:.6g}{}", kMeasureNames.at(static_cast<size_t>(what)), measure(what),
                                     element ? fmt::format(", at element {}", *element) : "")};
    }

private:
    double realAt(int64_t element) const { return mapping_.toReal(numberAt(value_, element), element); }

    double measure(Measure what) const
    {
        switch (what) {
        case Measure::Min: return summary_.min;
        case Measure::Max: return summary_.max;
        case Measure::AbsMax: return std::max(-summary_.min, summary_.max);
        case Measure::Mean: return summary_.sum / static_cast<double>(summary_.count - summary_.nonFinite);
        case Measure::Zeros: return summary_.share(summary_.zeros);
        case Measure::Saturated: return summary_.share(clipping_.saturated(summary_));
        case Measure::NonFinite: return static_cast<double>(summary_.nonFinite);
        }
        return 0;
    }

    bool shows(Measure what, int64_t element) const
    {
        const double real = realAt(element);
        switch (what) {
        case Measure::Min:
        case Measure::Max: return real == measure(what);
        case Measure::AbsMax: return std::abs(real) == measure(what);
        case Measure::Zeros: return real == 0;
        case Measure::NonFinite: return !std::isfinite(real);
        case Measure::Mean: return false;
        case Measure::Saturated: break;
        }
        const IntegerRange range = rangeOf(value_.type());
        return mapping_.isQuantized() && ((!clipping_.low && integerAt(value_, element) == range.min) ||
                                          (!clipping_.high && integerAt(value_, element) == range.max));
    }

    std::optional<int64_t> elementShowing(Measure what) const
    {
        for (int64_t i = 0; what != Measure::Mean && i < value_.count(); ++i) {
            if (shows(what, i)) {
                return i;
            }
        }
        return std::nullopt;
    }

    Tensor value_;
    RealMapping mapping_;
    ValueSummary summary_;
    ExpectedClipping clipping_;
};

} // namespace

Condition Condition::parse(std::string_view text)
{
    Condition condition;
    Reader reader(text);
    do {
        std::vector<Comparison>& all = condition.alternatives_.emplace_back();
        do {
            all.push_back(reader.comparison());
            condition.onlyNonFinite_ = condition.onlyNonFinite_ && all.back().measure == Measure::NonFinite;
        } while (reader.take("and") || reader.take("&&"));
    } while (reader.take("or") || reader.take("||"));
    if (!reader.atEnd()) {
        reader.expected("'and', 'or' or the end");
    }
    return condition;
}

std::optional<Condition::Match> Condition::test(const Model& model, TensorId id, const Tensor& value) const
{
    if (!value || !isNumeric(value.type()) || value.count() == 0 || (onlyNonFinite_ && !hasNonFinite(value))) {
        return std::nullopt;
    }
    const Subject subject(model, id, value);
    for (const std::vector<Comparison>& all : alternatives_) {
        if (std::ranges::all_of(all, [&](const Comparison& comparison) { return subject.satisfies(comparison); })) {
            return subject.evidence(all.front().measure);
        }
    }
    return std::nullopt;
}

} // namespace tensorstep
