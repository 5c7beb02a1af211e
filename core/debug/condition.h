#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

/// A test of a tensor's real values, such as `absmax > 1e4 or nan`. docs/debugging.md has the grammar.
class Condition {
public:
    enum class Measure : uint8_t { Min, Max, AbsMax, Mean, Zeros, Saturated, NonFinite };
    enum class Relation : uint8_t { Less, LessOrEqual, Greater, GreaterOrEqual, Equal, NotEqual };

    struct Comparison {
        Measure measure = Measure::NonFinite;
        Relation relation = Relation::Greater;
        double threshold = 0;
    };

    struct Match {
        /// The element that shows it best; none for a measure of the whole, such as the mean.
        std::optional<int64_t> element;
        /// "max is 7.5 at element 12"
        std::string evidence;
    };

    /// The share of saturated elements that the word `saturation` stands for.
    static constexpr double kSaturation = 0.05;

    /// Throws an Error that says what was expected where.
    static Condition parse(std::string_view text);

    std::optional<Match> test(const Model& model, TensorId id, const Tensor& value) const;

private:
    /// Holds when all comparisons of any alternative hold.
    std::vector<std::vector<Comparison>> alternatives_;
    bool onlyNonFinite_ = true;
};

} // namespace tensorstep
