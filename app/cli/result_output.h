#pragma once

#include "app/cli/json_output.h"
#include "app/cli/parser.h"
#include "core/analysis/results/result.h"
#include "core/base/path.h"

namespace tensorstep::app {

/// --show-as, --min-score, --max-overlap and --anchors.
struct ResultArguments {
    std::string showAs = "auto";
    std::optional<double> leastScore;
    std::optional<double> mostOverlap;
    std::string anchors;

    void declare(Parser& parser);
    /// With the labels of that file, if there is one. Throws a UsageError.
    ResultOptions options(const Path& labelPath = {}) const;
};

Json resultsJson(const Results& results);
void printResult(const Result& result, std::string_view heading = "Result");

} // namespace tensorstep::app
