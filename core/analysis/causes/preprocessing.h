#pragma once

// One picture input prepared in all the usual ways. Statistics cannot tell BGR from RGB, but the answers can.

#include "core/analysis/results/data_set.h"
#include "core/analysis/results/predictions.h"
#include "core/base/path.h"

namespace tensorstep {

struct PreprocessingTrial {
    /// "-1..1, BGR"
    std::string title;
    /// The command line's way to get it for a picture file; empty where there is none.
    std::string options = {};
    /// Whether it gives the values that the input has now.
    bool isCurrent = false;
    /// Whether the model's metadata asks for it.
    bool isStated = false;
    /// For the first input: a picture file with other options, or real values.
    InputSource source = {};
    /// For the first input; nothing when the outputs hold no scores, or the run stops.
    std::optional<TopValue> answer = {};
    /// Means over the inputs, from 0 to 1: the best answer's score, and the values that the input cannot store.
    double score = 0;
    double clippedShare = 0;
    /// Where subfolders name the true classes.
    std::optional<double> accuracy = {};
};

struct PreprocessingTrials {
    TensorId input;
    /// Most accurate first; without true classes, most confident first.
    std::vector<PreprocessingTrial> trials;
    int inputCount = 0;
    /// Why each file of the folder was left out.
    std::vector<std::string> skipped;
    /// What the order of the trials does and does not show. Printable.
    std::string verdict;
};

/// The input of the last invocation that takes pictures.
std::optional<TensorId> pictureInputOf(const Scenario& scenario);

/// On the scenario's own input, or else on each file of `folder`. Fails when the input is no picture, or is random.
PreprocessingTrials tryPreprocessing(const LoadedScenario& scenario, const Path& folder, const ImageOptions& image,
                                     const std::vector<std::string>& labels,
                                     const CancelFlag& cancel = CancelFlag::never(),
                                     const DataSetProgress& progress = {});

} // namespace tensorstep
