#pragma once

#include "core/model/model.h"

namespace tensorstep {

/// A row of operator_descriptions.tsv.
struct OperatorDescription {
    /// Names joined by ", ". A last one that ends in "…" repeats, numbered.
    std::string_view inputs;
    std::string_view outputs;
    /// One sentence; empty for an unknown operator.
    std::string_view summary;

    std::string inputName(int position) const;
    std::string outputName(int position) const;
};

OperatorDescription descriptionOf(const OperatorCode& code, const Options& options = {});

} // namespace tensorstep
