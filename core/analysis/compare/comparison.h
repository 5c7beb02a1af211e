#pragma once

#include "core/analysis/causes/cause.h"
#include "core/analysis/causes/experiment.h"
#include "core/analysis/compare/structure.h"
#include "core/base/path.h"
#include "core/model/open_model.h"
#include "core/runtime/numerics.h"

#include <set>

namespace tensorstep {

/// One side of a comparison: a model's subgraph. For tensors dumped from A, B has a `dumpPath` and no model.
struct ComparedSide {
    ModelPtr model;
    int subgraph = 0;
    Path dumpPath = {};
    /// Filled in by `compare`. A dump's are A's.
    Numerics numerics = Numerics::Reference;

    bool isDump() const { return !model; }
    const Path& path() const { return model ? model->path : dumpPath; }
};

/// A tensor of A against its counterpart, over all inputs. Indices are A's unless they say otherwise.
struct ComparisonRow {
    int subgraph = 0;
    /// -1 for an input.
    int node = -1;
    int tensor = 0;
    int subgraphB = 0;
    /// -1 for an input, and in a dump.
    int nodeB = -1;
    /// The counterpart after any QUANTIZE that only B has. In a dump, A's own.
    int tensorB = 0;

    /// Each side run from the inputs on: what the node adds and what it inherits.
    Difference total;
    /// Both nodes run alone on the same values: what the node adds.
    Difference own;
    /// One step of the coarser side; 0 when neither is quantized.
    double step = 0;
    /// Of B, when it is quantized: elements at an end of the range where they do not pile up by design.
    int64_t saturated = 0;
    /// Distinct stored numbers of B, for quantized types of up to 16 bits; otherwise 0.
    int64_t levelsUsed = 0;
    int64_t levels = 0;
    /// Of a dump: it holds only the first values, or floats that were rounded to half precision.
    bool isPartial = false;
    bool isHalf = false;
    /// Whether its own error is more than the number formats explain.
    bool faulty = false;

    TensorId id() const { return {subgraph, tensor}; }
    TensorId idInB() const { return {subgraphB, tensorB}; }
    std::optional<NodeId> nodeId() const { return node < 0 ? std::nullopt : std::optional(NodeId{subgraph, node}); }
    double saturatedShare() const;
    /// Whether a difference is at most one quantization step, or the rounding of floats.
    bool isRounding(const Difference& difference) const;
};

/// A tensor that was not compared.
struct Unmatched {
    bool inA = true;
    /// In that side's numbers; -1 where there is none.
    int node = -1;
    int tensor = -1;
    /// Untrusted bytes.
    std::string name;
    std::string reason;
    int subgraph = 0;
};

/// One set of inputs.
struct ComparedSample {
    /// Untrusted bytes.
    std::string name;
    /// The lowest among the outputs; none when no output was compared.
    std::optional<double> outputSnrDb;
    /// Why it was skipped; usually empty.
    std::string problem = {};
    /// For a classifier: the subfolder that names its true class, and each side's answer.
    std::string subfolder = {};
    std::optional<int64_t> classA = {};
    std::optional<int64_t> classB = {};

    bool isFlipped() const { return classA && classB && *classA != *classB; }
};

struct Suspect {
    int row = 0;
    Cause cause = Cause::Unknown;
    /// The verdict tells of it too.
    std::optional<Experiment> experiment = {};
    /// Whether the experiment changed A, and has A's ids. Otherwise it has B's.
    bool isInA = false;
};

/// A subgraph of A and the one of B that plays its part.
struct MatchedSubgraph {
    int inB = 0;
    Matching matching;
};

/// The result of comparing B with A. A plain value that any thread can read.
struct Comparison {
    ComparedSide a;
    ComparedSide b;
    /// An own error up to this is never a fault.
    double tolerance = 0;
    /// By subgraph of A: those that are invoked, and those that they call. Empty for a dump.
    std::map<int, MatchedSubgraph> matched;
    std::vector<Change> changes;
    /// The inputs, and then A's execution order, with a body or branch before the node that first calls it.
    std::vector<ComparisonRow> rows;
    std::vector<Unmatched> unmatched;
    std::vector<ComparedSample> samples;
    /// Of the folder that they come from.
    std::set<std::string> subfolders;
    /// Of a sequence, by invocation: the lowest SNR among the outputs, each against its mean power over the sequence.
    std::vector<double> snrByInvocation;
    /// The first invocation whose outputs are far apart.
    std::optional<int64_t> partsAt;
    /// Printable sentences.
    std::vector<std::string> notices;
    /// Why a model stopped before its end; empty when both finished.
    std::string stopMessage;
    bool stoppedAtNull = false;
    /// Whether some matched tensors had different sizes.
    bool sizesDiffer = false;

    std::optional<Suspect> suspect;
    /// The suspect and its likely cause, or why there is none. Printable.
    std::string verdict;
    /// Whether the sides differ, but no node adds more than rounding in the same number format.
    bool onlyRounding = false;
    /// Whether the verdict warns although there is no suspect: the outputs are bad, or in another order.
    bool isDoubtful = false;

    const TensorInfo& infoOf(const ComparisonRow& row) const { return a.model->at(row.id()); }
    /// For a dump, that is A.
    const Model& modelB() const { return b.isDump() ? *a.model : *b.model; }
    /// "CONV_2D", or "input"
    std::string operatorOf(const ComparisonRow& row) const;
    /// "node 5 (CONV_2D)", or "input tensor 0 'x'"
    std::string placeOf(const ComparisonRow& row) const;
    /// The share of the samples on which two classifiers give the same answer.
    std::optional<double> agreement() const;
    /// The row with the lowest SNR; null when there are none.
    const ComparisonRow* worstRow() const;
    /// The first row whose SNR is below `snrDb`, or null.
    const ComparisonRow* firstBelow(double snrDb) const;
    /// The first faulty row, else the first that differs by more than rounding, else the first that differs, or null.
    const ComparisonRow* firstDivergence() const;
};

/// The subgraph of `b` with the same signature, or else the same number.
int counterpartSubgraph(const ComparedSide& a, const Model& b);
/// Opens a model, and finds the subgraph that goes with A's, or takes an .npz file or a folder as a dump. An empty path
/// means A itself.
ComparedSide openOtherSide(const ComparedSide& a, const Path& path, const OpenOptions& options = {});

/// The rows, one a line.
std::string toCsv(const Comparison& comparison);

} // namespace tensorstep
