#include "core/analysis/results/calibration.h"

#include "core/base/text.h"
#include "core/io/number_table.h"
#include "core/io/text_encoding.h"

#include <charconv>
#include <cmath>

namespace tensorstep {
namespace {

/// Empty unless the line holds three or four numbers.
std::vector<double> sigmoidIn(std::string_view line)
{
    std::vector<double> numbers;
    for (const std::string& cell : splitCells(line, ',')) {
        const char* end = cell.data() + cell.size();
        const auto [stop, error] = std::from_chars(cell.data(), end, numbers.emplace_back());
        if (error != std::errc() || stop != end) {
            return {};
        }
    }
    return numbers.size() == 3 || numbers.size() == 4 ? numbers : std::vector<double>();
}

} // namespace

std::optional<ScoreCalibration> ScoreCalibration::of(const Model& model, TensorId scores)
{
    const TensorMetadata* metadata = metadataOf(model, scores);
    if (metadata == nullptr || !metadata->calibration) {
        return std::nullopt;
    }
    const auto file = std::ranges::find(metadata->files, AssociatedFile::Kind::ScoreCalibration, &AssociatedFile::kind);
    const std::optional<std::string> contents =
        file != metadata->files.end() ? readAppendedFile(model, file->name) : std::nullopt;
    if (!contents) {
        fail("its file is not appended to the model");
    }
    ScoreCalibration calibration;
    calibration.options_ = *metadata->calibration;
    const std::string text = decodeText(*contents);
    for (const std::string_view line : splitLines(text)) {
        calibration.sigmoids_.push_back(sigmoidIn(line));
        require(!calibration.sigmoids_.back().empty() || trimmed(line).empty(),
                "line {} of {} is not three or four numbers", calibration.sigmoids_.size(), quotedName(file->name));
    }
    return calibration;
}

double ScoreCalibration::apply(int64_t classIndex, double score) const
{
    if (classIndex >= std::ssize(sigmoids_) || sigmoids_[classIndex].empty()) {
        return options_.defaultScore;
    }
    const std::vector<double>& sigmoid = sigmoids_[classIndex];
    // As the Task library has it; the schema leaves out a score that equals the least one too.
    if (sigmoid.size() == 4 && score < sigmoid[3]) {
        return options_.defaultScore;
    }
    const auto logarithm = [](double x) { return std::log(std::max(x, 1e-16)); };
    if (options_.transformation == CalibrationOptions::Transformation::Log) {
        score = logarithm(score);
    } else if (options_.transformation == CalibrationOptions::Transformation::InverseLogistic) {
        score = logarithm(score) - logarithm(1 - score);
    }
    return sigmoid[0] / (1 + std::exp(-(sigmoid[1] * score + sigmoid[2])));
}

} // namespace tensorstep
