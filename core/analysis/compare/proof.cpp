#include "core/analysis/compare/proof.h"

#include "core/analysis/causes/scale_mismatch.h"

namespace tensorstep {
namespace {

/// A suspect is cleared when sparing it gains less than this.
constexpr double kIdleGainDb = 2;

/// The row of the explanation's node or input, or else of the next node that has one; -1 without any.
int rowExplainedBy(const Comparison& comparison, const causes::Explanation& explanation, bool inA)
{
    const Dataflow flow(inA ? *comparison.a.model : *comparison.b.model, explanation.tensor.subgraph);
    const int written = flow.origin(explanation.node ? flow.result(*explanation.node) : explanation.tensor.tensor);
    int next = -1;
    for (int i = 0; i < std::ssize(comparison.rows); ++i) {
        const ComparisonRow& row = comparison.rows[i];
        const TensorId id = inA ? row.id() : row.idInB();
        if (id.subgraph == flow.subgraph && flow.origin(id.tensor) == written) {
            return i;
        }
        next = next < 0 && id.subgraph == flow.subgraph && (inA ? row.node : row.nodeB) >= explanation.node.value_or(0)
                   ? i
                   : next;
    }
    return next;
}

/// The rows tell these apart better than experiments do, since they see both sides.
bool isGeneral(Cause cause)
{
    return cause == Cause::Clipping || cause == Cause::CoarseScale || cause == Cause::ScaleMismatch;
}

void blameProven(Comparison& comparison, int row, const causes::Explanation& proven, bool inA)
{
    std::optional<Suspect>& suspect = comparison.suspect;
    if (suspect && suspect->row == row && isGeneral(suspect->cause) && isGeneral(proven.cause)) {
        suspect->experiment = proven.experiment;
    } else {
        // The others only show the symptoms.
        clearSuspect(comparison);
        suspect = Suspect{row, proven.cause, proven.experiment};
        comparison.rows[row].faulty = true;
        comparison.verdict = fmt::format("The suspect is {}: in {}, {}.", comparison.placeOf(comparison.rows[row]),
                                         inA ? "A" : "B", proven.clause);
    }
    suspect->isInA = inA;
    comparison.verdict += fmt::format(
        " As proof, {}. What to try: {}", proven.experiment.value_or(Experiment()).description,
        suspect->cause == Cause::ScaleMismatch ? "Restore the scale, or convert the model again." : proven.advice);
}

/// Whether a node of B that reads the row's tensor was made for another scale, which no converter does.
bool wasRescaled(const Comparison& comparison, const ComparisonRow& row)
{
    const Dataflow flow(*comparison.b.model, row.subgraphB);
    return std::ranges::any_of(flow.links.consumers(row.tensorB), [&](int reader) {
        const std::optional<ScaleMismatch> mismatch = findScaleMismatch(flow, reader);
        return mismatch && mismatch->input == row.tensorB;
    });
}

void warnOfBadOutputs(Comparison& comparison, const std::string& what, double snrDb)
{
    comparison.isDoubtful = true;
    comparison.verdict = fmt::format("The outputs are bad, but no cause is proven: {} has an SNR of {}. {}", what,
                                     formatSnr(snrDb), comparison.verdict);
}

} // namespace

void weighExperiments(Comparison& comparison, const TwinInvestigation& found)
{
    if (const int row = found.proven.empty() ? -1 : rowExplainedBy(comparison, found.proven[0], found.isAboutA);
        row >= 0) {
        blameProven(comparison, row, found.proven[0], found.isAboutA);
        return;
    }
    if (!found.harm) {
        return;
    }
    if (std::optional<Suspect>& suspect = comparison.suspect) {
        const std::optional<Experiment>& experiment = found.ofSuspect;
        const bool isAboutRange = suspect->cause == Cause::Clipping || suspect->cause == Cause::CoarseScale;
        const bool isAChange = suspect->cause == Cause::Structure || suspect->cause == Cause::ScaleMismatch ||
                               wasRescaled(comparison, comparison.rows[suspect->row]);
        const bool isIdle =
            isAboutRange && !isAChange && experiment && experiment->afterDb < experiment->beforeDb + kIdleGainDb;
        if (!isIdle && (isAChange || found.harm->snrDb < causes::kUnharmedDb)) {
            if (isGeneral(suspect->cause) && experiment) {
                suspect->experiment = experiment;
                comparison.verdict += fmt::format(" In an experiment {}.", experiment->description);
            }
            return;
        }
        const ComparisonRow& row = comparison.rows[suspect->row];
        comparison.verdict = fmt::format(
            "No suspect: {} has only {} on its own, but that does not reach the outputs.{}", comparison.placeOf(row),
            formatSnr(row.own.snrDb()), isIdle ? fmt::format(" In an experiment {}.", experiment->description) : "");
        clearSuspect(comparison);
    }
    if (found.harm->snrDb < causes::kRuinedOutputsDb && found.harm->isTelling) {
        warnOfBadOutputs(comparison, found.harm->what, found.harm->snrDb);
    } else {
        comparison.verdict += fmt::format(" In the end, {} keeps {}.", found.harm->what, formatSnr(found.harm->snrDb));
    }
}

void doubtBadOutputs(Comparison& comparison)
{
    const std::optional<double> snrDb = comparison.samples.empty() ? std::nullopt : comparison.samples[0].outputSnrDb;
    if (!comparison.suspect && snrDb && *snrDb < causes::kRuinedOutputsDb) {
        warnOfBadOutputs(comparison, "the output", *snrDb);
    }
}

void clearSuspect(Comparison& comparison)
{
    comparison.suspect.reset();
    for (ComparisonRow& row : comparison.rows) {
        row.faulty = false;
    }
}

} // namespace tensorstep
