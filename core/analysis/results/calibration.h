#pragma once

#include "core/model/metadata.h"

namespace tensorstep {

/// The sigmoid for each class that a model's metadata applies to the scores of an output.
class ScoreCalibration {
public:
    /// Nothing when the metadata asks for none. Fails when its file is missing or damaged.
    static std::optional<ScoreCalibration> of(const Model& model, TensorId scores);

    double apply(int64_t classIndex, double score) const;

private:
    CalibrationOptions options_;
    /// By class: nothing, or scale, slope, offset and perhaps the least score that is calibrated.
    std::vector<std::vector<double>> sigmoids_;
};

} // namespace tensorstep
