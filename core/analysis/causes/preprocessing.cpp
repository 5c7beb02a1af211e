#include "core/analysis/causes/preprocessing.h"

#include "core/analysis/causes/lab.h"
#include "core/analysis/causes/picture_reader.h"
#include "core/analysis/results/result.h"
#include "core/base/text.h"
#include "core/io/file_kind.h"
#include "core/model/metadata.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep {
namespace {

/// Narrowest first.
constexpr std::array kUsualNormalizations{ImageNormalization::ZeroToOne, ImageNormalization::MinusOneToOne,
                                          ImageNormalization::ImageNet, ImageNormalization::ZeroTo255};

/// Integers without a scale count as they are.
Tensor floatsOf(const Model& model, TensorId id, const Tensor& value)
{
    const Tensor real = causes::realValuesOf(model, id, value);
    return real || !value || !isInteger(value.type()) ? real : converted(value, DataType::Float32);
}

bool areAlike(const Tensor& a, const Tensor& b)
{
    constexpr double kAlikeDb = 50;
    Difference difference;
    difference.add({a, {}}, {b, {}});
    return difference.snrDb() > kAlikeDb;
}

/// The ways to prepare what a scenario gives to one input.
class Preparations {
public:
    Preparations(const LoadedScenario& loaded, TensorId id)
        : model_(*loaded.model()), id_(id), source_(loaded.scenario().invocations.back().inputs.at(id.tensor))
    {
        const std::vector<int>& inputs = model_.subgraphs[id.subgraph].inputs;
        const InputsPtr given = loaded.inputsOf({loaded.invocationCount() - 1});
        real_ = floatsOf(model_, id, given->reals[std::ranges::find(inputs, id.tensor) - inputs.begin()]);
        require(real_ && imageAxesOf(real_.shape(), source_.image.layout), "{} holds no picture",
                describe(id.tensor, model_.at(id)));
        isFile_ = source_.kind == InputSource::Kind::File && fileKindOf(source_.path) == FileKind::Image;
    }

    std::vector<PreprocessingTrial> all() const
    {
        const causes::PictureReader reader(real_.shape(),
                                           imageAxesOf(real_.shape(), source_.image.layout).value_or(ImageAxes()));
        const Picture pixels = isFile_ ? Picture() : pictureOf(model_, id_, real_, optionsOfArray());
        std::vector<PreprocessingTrial> trials{{.title = "As it is now", .source = source_}};
        for (const ImageColors colors : {ImageColors::Rgb, ImageColors::Bgr}) {
            if (colors == ImageColors::Bgr && reader.channels() < 3) {
                continue;
            }
            for (const ImageNormalization normalization : kUsualNormalizations) {
                trials.push_back(withOptions(pixels, normalization, colors, reader.channels() >= 3));
            }
            // The model's own range, which may be none of the usual ones.
            trials.push_back(withOptions(pixels, ImageNormalization::Auto, colors, reader.channels() >= 3));
        }
        const auto reordered = [&](std::string title, causes::PixelOrder from, causes::PixelOrder to) {
            trials.push_back({.title = std::move(title), .source = sourceOf(reader.reordered(real_, from, to))});
        };
        const causes::PixelOrder other = reader.order(!reader.isPlanar(), false);
        const char* layout = reader.isPlanar() ? "interleaved pixels (HWC)" : "planes (CHW)";
        if (reader.channels() > 1) {
            reordered(fmt::format("Read as {}", layout), other, reader.ownOrder());
            reordered(fmt::format("Written as {}", layout), reader.ownOrder(), other);
        }
        reordered("Rows and columns swapped", reader.order(reader.isPlanar(), true), reader.ownOrder());
        return trials;
    }

private:
    InputSource sourceOf(const Tensor& real) const
    {
        const TensorInfo& info = model_.at(id_);
        return InputSource::of(isInteger(info.type) && !capacityOf(info) ? storedAs(model_, id_, {real, {}}) : real);
    }

    /// An array is taken to be RGB, in the narrowest usual range that holds it.
    ImageOptions optionsOfArray() const
    {
        const auto [low, high] = std::ranges::minmax(real_.values<float>());
        ImageOptions options = source_.image;
        for (const ImageNormalization normalization : kUsualNormalizations) {
            const PixelMapping mapping = pixelMappingFor(model_, id_, normalization);
            const double slack = 3 * mapping.scale[0];
            if (low >= mapping.offset[0] - slack && high <= mapping.offset[2] + UINT8_MAX * mapping.scale[2] + slack) {
                options.normalization = normalization;
                break;
            }
        }
        return options;
    }

    PreprocessingTrial withOptions(const Picture& pixels, ImageNormalization normalization, ImageColors colors,
                                   bool hasColours) const
    {
        const bool isBgr = colors == ImageColors::Bgr;
        const std::string_view range = kImageNormalizationNames.at(static_cast<size_t>(normalization));
        PreprocessingTrial trial{.title = normalization == ImageNormalization::Auto ? "The model's own range"
                                                                                    : std::string(range),
                                 .options = fmt::format("--normalize {}{}", range, isBgr ? " --colors bgr" : ""),
                                 .source = source_};
        trial.title += !hasColours ? "" : isBgr ? ", BGR" : ", RGB";
        const TensorMetadata* metadata = metadataOf(model_, id_);
        trial.isStated =
            normalization == ImageNormalization::Auto && !isBgr && metadata != nullptr && metadata->normalization;
        trial.source.image.normalization = normalization;
        trial.source.image.colors = isBgr ? colors : ImageColors::Auto;
        if (!isFile_) {
            std::vector<std::string> notices;
            trial.source = sourceOf(imageValues(model_, id_, real_.shape(), pixels, trial.source.image, notices));
            trial.options.clear();
        }
        return trial;
    }

    const Model& model_;
    TensorId id_;
    InputSource source_;
    Tensor real_;
    bool isFile_ = false;
};

Results resultsOf(const Player& player, const std::vector<std::string>& labels, const Results* like)
{
    const int subgraph = player.loaded().scenario().invocations.back().subgraph;
    std::vector<Tensor> outputs;
    for (const int tensor : player.model().subgraphs[subgraph].outputs) {
        outputs.push_back(player.interpreter().value({subgraph, tensor}));
    }
    return decodeResults(player.model(), subgraph, outputs,
                         sceneOf(player.loaded(), player.invocation(), *player.inputs(), WithPicture::No),
                         {.leastScore = 0.01, .labels = labels}, CancelFlag::never(), like);
}

/// The surest box or figure, or else the likeliest class. Logits become probabilities, since their size follows the
/// size of the input.
std::optional<TopValue> bestAnswerOf(const Player& player, const Results& results,
                                     const std::vector<std::string>& labels)
{
    if (const Result* main = results.main();
        main != nullptr && (main->kind == ResultKind::Boxes || main->kind == ResultKind::Keypoints)) {
        const Detection best = main->detections.empty() ? Detection{.label = "nothing"} : main->detections[0];
        double ofPoints = 0;
        for (const Keypoint& point : best.points) {
            ofPoints += point.score.value_or(best.score) / static_cast<double>(best.points.size());
        }
        return TopValue{best.index, best.label, main->kind == ResultKind::Keypoints ? ofPoints : best.score};
    }
    const Model& model = player.model();
    const std::optional<TensorId> scores =
        classifierOutputOf(model, player.loaded().scenario().invocations.back().subgraph);
    const Tensor real = scores ? causes::realValuesOf(model, *scores, player.interpreter().value(*scores)) : Tensor();
    if (!scores || !real) {
        return std::nullopt;
    }
    TopValue best = topValues(model, *scores, player.interpreter().value(*scores), labels, 1).at(0);
    if (best.value > 1 || std::ranges::min(real.values<float>()) < 0) {
        double sum = 0;
        for (const float logit : real.values<float>()) {
            sum += std::exp(logit - best.value);
        }
        best.value = 1 / sum;
    }
    return std::isfinite(best.value) ? std::optional(best) : std::nullopt;
}

/// Runs every preparation of one input. Those that give the same values as an earlier one get the position of that.
struct TriedInput {
    TriedInput(const LoadedScenario& loaded, TensorId id, const std::vector<std::string>& labels,
               const CancelFlag& cancel)
    {
        trials = Preparations(loaded, id).all();
        Player player(loaded);
        std::vector<Tensor> reals;
        // All are read as the first is.
        std::optional<Results> first;
        for (PreprocessingTrial& trial : trials) {
            Scenario scenario = loaded.scenario();
            std::erase_if(scenario.edits, [&](const Edit& edit) { return edit.tensor == id; });
            scenario.invocations.back().inputs[id.tensor] = trial.source;
            const PreparedInput input = prepareInput(*loaded.model(), id, trial.source, 0, loaded.decoder());
            const Tensor real = floatsOf(*loaded.model(), id, input.real);
            const auto same = std::ranges::find_if(reals, [&](const Tensor& each) { return areAlike(each, real); });
            sameAs.push_back(same - reals.begin());
            if (same == reals.end()) {
                player.replaceScenario(loaded.with(std::move(scenario)));
                if (!player.play({}, cancel)) {
                    const Results results = resultsOf(player, labels, first ? &*first : nullptr);
                    trial.answer = bestAnswerOf(player, results, labels);
                    first = first.value_or(results);
                }
            } else {
                trial.answer = trials[sameAs.back()].answer;
            }
            trial.clippedShare = input.clippedShare;
            reals.push_back(real);
        }
    }

    std::vector<PreprocessingTrial> trials;
    std::vector<size_t> sameAs;
};

std::string verdictOn(const std::vector<PreprocessingTrial>& trials)
{
    const PreprocessingTrial& best = trials.front();
    const PreprocessingTrial& current = *std::ranges::find_if(trials, &PreprocessingTrial::isCurrent);
    if (!best.answer) {
        return "The outputs hold no scores to rank these by. Use one, and look at the results.";
    }
    if (!best.accuracy) {
        return "The most confident come first, but a model can be sure and wrong: look for the answer that you know "
               "to be right, or give a folder whose subfolders name the classes.";
    }
    const auto ties = std::ranges::count(trials, best.accuracy, &PreprocessingTrial::accuracy) - 1;
    return (current.accuracy >= best.accuracy
                ? fmt::format("None is more accurate than the current one, at {:.1f}%.", 100 * *best.accuracy)
                : fmt::format("The most accurate is \"{}\", at {:.1f}% against {:.1f}% now.", best.title,
                              100 * *best.accuracy, 100 * current.accuracy.value_or(0))) +
           (ties > 0 ? fmt::format(" These inputs do not tell it from the next {}.", ties) : "");
}

} // namespace

std::optional<TensorId> pictureInputOf(const Scenario& scenario)
{
    const int subgraph = scenario.invocations.back().subgraph;
    for (const int tensor : scenario.model->subgraphs[subgraph].inputs) {
        if (const TensorInfo& info = scenario.model->at(TensorId{subgraph, tensor}); takesImages(info, info.shape)) {
            return TensorId{subgraph, tensor};
        }
    }
    return std::nullopt;
}

PreprocessingTrials tryPreprocessing(const LoadedScenario& scenario, const Path& folder, const ImageOptions& image,
                                     const std::vector<std::string>& labels, const CancelFlag& cancel,
                                     const DataSetProgress& progress)
{
    const Model& model = *scenario.model();
    const std::optional<TensorId> input = pictureInputOf(scenario.scenario());
    if (!input) {
        fail("{}: no input takes a picture, so there is no preprocessing to try", model.path);
    }
    const std::optional<TensorId> scores = classifierOutputOf(model, input->subgraph);
    const Confusion unanswered(subfoldersOf(folder), labels, scores ? model.at(*scores).shape.count() : 0);
    PreprocessingTrials result{*input};
    std::vector<Confusion> confusions;
    std::vector<size_t> sameAs;
    const auto take = [&](const TriedInput& tried, const std::string& subfolder) {
        if (result.inputCount++ == 0) {
            result.trials = tried.trials;
            sameAs = tried.sameAs;
            confusions.resize(sameAs.size(), unanswered);
        }
        for (size_t i = 0; i < std::min(sameAs.size(), tried.trials.size()); ++i) {
            const TopValue answer = tried.trials[i].answer.value_or(TopValue{.index = -1});
            PreprocessingTrial& mean = result.trials[i];
            mean.score += (answer.value - mean.score) / result.inputCount;
            mean.clippedShare += (tried.trials[i].clippedShare - mean.clippedShare) / result.inputCount;
            confusions[i].add(subfolder, answer.index);
            mean.accuracy = confusions[i].accuracy();
            // A grey picture among coloured ones does not make BGR the same as RGB.
            sameAs[i] = sameAs[i] == tried.sameAs[i] ? sameAs[i] : i;
        }
    };
    if (folder.empty()) {
        const InputSources& sources = scenario.scenario().invocations.back().inputs;
        require(sources.contains(input->tensor) && sources.at(input->tensor).kind != InputSource::Kind::Random &&
                    !sources.at(input->tensor).varies(),
                "give one picture to {} first", describe(input->tensor, model.at(*input)));
        take(TriedInput(scenario, *input, labels, cancel), {});
    } else {
        const auto work = [&](int, const DataSetFile& file) {
            const LoadedScenario loaded = scenario.with(withInputFile(scenario.scenario(), file.path, image));
            require(loaded.scenario().invocations.back().inputs.contains(input->tensor), "{} is not a picture",
                    file.path);
            return std::bind_front(take, TriedInput(loaded, *input, labels, cancel), file.subfolder);
        };
        forEachInput(
            folder, workersFor(scenario.scenario()), work,
            [&](const DataSetFile&, const std::string& why) { result.skipped.push_back(why); }, cancel, progress);
    }
    for (size_t i = 1; i < sameAs.size(); ++i) {
        result.trials[sameAs[i]].isStated |= result.trials[i].isStated;
    }
    // Of those that are the same, the first with a name of its own stays.
    const auto named = std::find(sameAs.begin() + 1, sameAs.end(), size_t{0});
    const size_t current = named == sameAs.end() ? 0 : named - sameAs.begin();
    std::vector<PreprocessingTrial> distinct{result.trials[current]};
    distinct[0].isCurrent = true;
    for (size_t i = 1; i < sameAs.size(); ++i) {
        if (sameAs[i] == i) {
            distinct.push_back(result.trials[i]);
        }
    }
    // Among the equally accurate, confidence says less than what is in use, what the model states, and RGB.
    std::ranges::stable_sort(distinct, std::greater(), [](const PreprocessingTrial& each) {
        const bool isRgb = !each.options.empty() && each.source.image.colors != ImageColors::Bgr;
        return each.accuracy ? std::tuple(*each.accuracy, 4 * each.isCurrent + 2 * each.isStated + isRgb, each.score)
                             : std::tuple(0.0, 0, each.score);
    });
    result.trials = std::move(distinct);
    result.verdict = verdictOn(result.trials);
    return result;
}

} // namespace tensorstep
