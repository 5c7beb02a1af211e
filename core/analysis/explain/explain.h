#pragma once

// Where one element of a tensor comes from: the operands that made it, and the arithmetic. All text is printable.

#include "core/base/cancel.h"
#include "core/model/model.h"
#include "core/runtime/execution.h"

#include <functional>

namespace tensorstep {

/// One element of a tensor.
struct ElementValue {
    TensorId tensor;
    int64_t element = 0;
    /// What it is to the node: "input", "filter".
    std::string role;
    /// "[0, 3, 4, 1]"
    std::string coordinates;
    std::string stored;
    /// Set for a quantized tensor.
    std::optional<double> real;
};

/// One or two operands, and what they contribute: "(12 + 128) × -5" and "-700". Both may be empty.
struct Term {
    std::vector<ElementValue> operands;
    std::string formula = {};
    std::string value = {};
};

/// "Zero point", "2 − 128", "-126"
struct ArithmeticStep {
    std::string name;
    std::string formula;
    std::string value;
};

struct Derivation {
    enum class Status : uint8_t {
        Explained,
        /// An input, a constant, a variable or a supplied value: no node made it.
        Source,
        NotCovered,
        NotComputed,
    };
    /// How the recomputed value compares with the stored one.
    enum class Agreement : uint8_t { Exact, Rounding, Different };

    Status status = Status::NotComputed;
    /// A sentence: the rule, or why there is no arithmetic to show.
    std::string summary;
    std::optional<NodeId> node;
    /// Those that the node ran with.
    Numerics numerics = Numerics::Reference;
    /// Its `stored` is empty when it is not computed.
    ElementValue subject;

    /// The terms of a sum or a window, largest first, as many as were asked for, and how many there are in all.
    std::vector<Term> terms;
    int64_t termCount = 0;
    /// Operands that are no such terms, such as a bias or an index.
    std::vector<ElementValue> operands;
    std::vector<ArithmeticStep> steps;
    /// What the steps arrive at: one element of the stored type.
    Tensor recomputed;
    Agreement agreement = Agreement::Exact;

    /// A sentence about `agreement`.
    std::string verdict() const;
};

/// The words of the command line: "not_covered", "exact".
std::string toString(Derivation::Status status);
std::string toString(Derivation::Agreement agreement);

struct ExplainRequest {
    TensorId tensor;
    int64_t element = 0;
    int64_t mostTerms = 20;
};

/// Gives a tensor's value in `execution`, constants included; empty when it has none.
using ValueReader = std::function<Tensor(TensorId)>;

/// Throws an Error when the tensor has no such element.
Derivation explainValue(const Model& model, const Execution& execution, const ValueReader& read,
                        const ExplainRequest& request, const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
