#pragma once

// Mends a quantized model. What diagnosis suspects is turned into changes, and a change stays if the outputs gain by it
// on inputs that it was not fitted to.

#include "core/analysis/causes/cause.h"
#include "core/analysis/results/data_set.h"
#include "core/base/path.h"
#include "core/rewrite/change.h"

namespace tensorstep {

struct RepairRequest {
    /// Its last invocation's inputs are replaced by each file of `folder`.
    LoadedScenario scenario;
    Path folder;
    /// The float model that it was made from, for which the inputs are then prepared. May be null.
    ModelPtr reference = {};
    ImageOptions image = {};
    bool integerOnly = false;
};

struct RepairStep {
    Cause cause = Cause::Unknown;
    /// Where the cause lies, as the model was numbered before; none for an input.
    std::optional<NodeId> node = {};
    /// A printable clause.
    std::string description;
    /// The outputs' SNR on the inputs that were held out.
    double beforeDb = 0;
    double afterDb = 0;
    /// Of the file, and of one inference here.
    int64_t addedBytes = 0;
    double addedMilliseconds = 0;
};

struct Repair {
    /// Empty when the model is sound, or nothing helps.
    std::vector<RepairStep> steps;
    /// All the steps together.
    std::vector<ModelChange> changes;
    double beforeDb = 0;
    double afterDb = 0;
    /// Of one inference of the unchanged model; 0 when there are no steps.
    double milliseconds = 0;
    int fittedCount = 0;
    int heldOutCount = 0;
    /// Printable. The verdict is whole sentences, and says so when the outputs are still bad.
    std::string verdict;
    std::vector<std::string> notices;
};

/// Throws Cancelled, or an Error when the folder or the model does not allow a repair.
Repair repair(const RepairRequest& request, const CancelFlag& cancel = CancelFlag::never(),
              const DataSetProgress& progress = {});

} // namespace tensorstep
