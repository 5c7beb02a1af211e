#include "app/cli/data_set_output.h"
#include "app/cli/experiment_json.h"
#include "app/cli/json_output.h"
#include "app/cli/result_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/commands/commands.h"
#include "core/analysis/compare/compared_outputs.h"
#include "core/analysis/compare/comparer.h"
#include "core/analysis/results/predictions.h"
#include "core/base/text.h"
#include "core/io/image_input.h"
#include "core/model/links.h"
#include "core/platform/atomic_file.h"

#include <cmath>

namespace tensorstep::app {
namespace {

Json indexOrNull(int index)
{
    return index < 0 ? Json() : Json(index);
}

Json rowJson(const Comparison& comparison, const ComparisonRow& row)
{
    return {{"subgraph", row.subgraph},
            {"node", indexOrNull(row.node)},
            {"tensor", row.tensor},
            {"name", comparison.infoOf(row).name},
            {"op", comparison.operatorOf(row)},
            {"node_b", indexOrNull(row.nodeB)},
            {"tensor_b", indexOrNull(comparison.b.isDump() ? -1 : row.tensorB)},
            {"snr_db", jsonNumber(row.total.snrDb())},
            {"own_snr_db", row.own.isMeasured() ? jsonNumber(row.own.snrDb()) : Json()},
            {"cosine", jsonNumber(row.total.cosine())},
            {"max_abs", jsonNumber(row.total.maxAbs())},
            {"saturated_share", row.saturatedShare()},
            {"levels_used", row.levels > 0 ? Json(row.levelsUsed) : Json()},
            {"faulty", row.faulty}};
}

Json changeJson(const Change& change)
{
    return {{"kind", toString(change.kind)},
            {"subgraph", change.nodeA ? Json(change.nodeA->subgraph) : Json()},
            {"node", change.nodeA ? Json(change.nodeA->node) : Json()},
            {"subgraph_b", change.nodeB ? Json(change.nodeB->subgraph) : Json()},
            {"node_b", change.nodeB ? Json(change.nodeB->node) : Json()},
            {"tensor", change.tensorA ? Json(change.tensorA->tensor) : Json()},
            {"message", change.text}};
}

Json report(const Comparison& comparison)
{
    Json result{{"verdict", comparison.verdict},
                {"suspect", nullptr},
                {"numerics", toString(comparison.a.numerics)},
                {"numerics_b", comparison.b.isDump() ? Json() : Json(toString(comparison.b.numerics))},
                {"only_rounding", comparison.onlyRounding},
                {"doubtful", comparison.isDoubtful},
                {"stopped", nullptr},
                {"notices", comparison.notices}};
    for (const char* list : {"inputs", "rows", "unmatched", "structure", "samples"}) {
        result[list] = Json::array();
    }
    if (comparison.suspect) {
        result["suspect"] = rowJson(comparison, comparison.rows[comparison.suspect->row]);
        result["suspect"]["cause"] = toString(comparison.suspect->cause);
        result["suspect"]["message"] = comparison.verdict;
        addExperiment(result["suspect"], comparison.suspect->experiment);
    }
    if (!comparison.snrByInvocation.empty()) {
        result["parts_at_invocation"] = jsonOrNull(comparison.partsAt);
        std::ranges::transform(comparison.snrByInvocation, std::back_inserter(result["snr_db_by_invocation"]),
                               [](double decibels) { return jsonNumber(decibels); });
    }
    if (!comparison.stopMessage.empty()) {
        result["stopped"] = comparison.stopMessage;
    }
    for (const ComparisonRow& row : comparison.rows) {
        result[row.node < 0 ? "inputs" : "rows"].push_back(rowJson(comparison, row));
    }
    for (const Unmatched& entry : comparison.unmatched) {
        result["unmatched"].push_back({{"side", entry.inA ? "a" : "b"},
                                       {"subgraph", entry.subgraph},
                                       {"node", indexOrNull(entry.node)},
                                       {"tensor", indexOrNull(entry.tensor)},
                                       {"name", entry.name},
                                       {"reason", entry.reason}});
    }
    for (const Change& change : comparison.changes) {
        result["structure"].push_back(changeJson(change));
    }
    for (const ComparedSample& sample : comparison.samples) {
        result["samples"].push_back({{"name", sample.name},
                                     {"output_snr_db", sample.outputSnrDb ? jsonNumber(*sample.outputSnrDb) : Json()},
                                     {"class_a", jsonOrNull(sample.classA)},
                                     {"class_b", jsonOrNull(sample.classB)},
                                     {"skipped", sample.problem.empty() ? Json() : Json(sample.problem)}});
    }
    if (const std::optional<double> agreement = comparison.agreement()) {
        result["agreement"] = *agreement;
        result["flipped"] = Json::array();
        for (const ComparedSample& sample : comparison.samples) {
            if (sample.isFlipped() && !sample.name.empty()) {
                result["flipped"].push_back(sample.name);
            }
        }
    }
    return result;
}

void printRows(const Comparison& comparison)
{
    constexpr std::string_view kLine = "{:1} {:>5} {:<20} {:>6} {:>9} {:>9} {:>8} {:>10} {:>9} {:>7}  {}\n";
    fmt::print(kLine, "", "Node", "Operator", "Tensor", "SNR", "SNR alone", "Cosine", "Max error", "Saturated",
               "Levels", "Name");
    for (const ComparisonRow& row : comparison.rows) {
        fmt::print(kLine, row.faulty ? "!" : "",
                   row.node < 0 ? ""
                                : (row.subgraph == comparison.a.subgraph ? "" : fmt::format("{}:", row.subgraph)) +
                                      std::to_string(row.node),
                   comparison.operatorOf(row), fmt::format("t{}", row.tensor), formatSnr(row.total.snrDb()),
                   row.own.isMeasured() ? formatSnr(row.own.snrDb()) : "", fmt::format("{:.5f}", row.total.cosine()),
                   fmt::format("{:.4g}", row.total.maxAbs()),
                   row.levels > 0 ? fmt::format("{:.1f}%", 100 * row.saturatedShare()) : "",
                   row.levels > 0 ? std::to_string(row.levelsUsed) : "", quotedName(comparison.infoOf(row).name));
    }
}

/// Quantizing changes every tensor, so long lists of one kind are cut unless `all` are asked for.
void printChanges(const Comparison& comparison, bool all)
{
    constexpr size_t kMostOfAKind = 8;
    std::map<Change::Kind, std::vector<const Change*>> byKind;
    for (const Change& change : comparison.changes) {
        byKind[change.kind].push_back(&change);
    }
    fmt::print("\nStructure: {}\n", byKind.empty() ? "the same" : countOf(std::ssize(comparison.changes), "change"));
    for (const auto& [kind, changes] : byKind) {
        const size_t shown = all ? changes.size() : std::min(changes.size(), kMostOfAKind);
        for (const Change* change : std::span(changes).first(shown)) {
            const std::string place =
                change->nodeA   ? describe(*change->nodeA, comparison.a.model->codeOf(*change->nodeA)) + ": "
                : change->nodeB ? "B's " + describe(*change->nodeB, comparison.b.model->codeOf(*change->nodeB)) + ": "
                                : "";
            fmt::print("  {:<13} {}{}\n", toString(kind), place, change->text);
        }
        if (shown < changes.size()) {
            fmt::print("  {:<13} and {} more; --all-changes lists them\n", toString(kind), changes.size() - shown);
        }
    }
}

void printLists(const Comparison& comparison)
{
    if (!comparison.unmatched.empty()) {
        fmt::print("\nNot compared:\n");
    }
    for (const Unmatched& entry : comparison.unmatched) {
        fmt::print("  {}: {}{}: {}\n", entry.inA ? "A" : "B", entry.tensor < 0 ? "" : fmt::format("t{} ", entry.tensor),
                   quotedName(entry.name), printable(entry.reason));
    }
    if (comparison.samples.size() > 1) {
        fmt::print("\nSNR of the outputs, by input:\n");
        for (const ComparedSample& sample : comparison.samples) {
            fmt::print("  {:>9}  {}{}\n", sample.outputSnrDb ? formatSnr(*sample.outputSnrDb) : "none",
                       printable(sample.name),
                       sample.isFlipped() ? fmt::format("  flipped from class {} to {}", sample.classA.value_or(0),
                                                        sample.classB.value_or(0))
                                          : "");
        }
    }
}

void printChannels(const std::vector<Difference>& channels)
{
    constexpr std::string_view kLine = "{:>9} {:>9} {:>10} {:>10}\n";
    if (!channels.empty()) {
        fmt::print("\n");
        fmt::print(kLine, "Channel", "SNR", "Max error", "Peak in A");
    }
    for (size_t i = 0; i < channels.size(); ++i) {
        fmt::print(kLine, i, formatSnr(channels[i].snrDb()), fmt::format("{:.4g}", channels[i].maxAbs()),
                   fmt::format("{:.4g}", channels[i].rangeA.magnitude()));
    }
}

class CompareCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"compare",
                "Find where a second model, or a dump of tensors, departs from a model",
                {"tensorstep compare float.tflite int8.tflite --input cat.jpg",
                 "tensorstep compare float.tflite int8.tflite --input-folder pictures --min-snr 15",
                 "tensorstep compare model.tflite --numerics-b fp16 --input cat.jpg",
                 "tensorstep compare int8.tflite device.npz --csv rows.csv"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("a", "A", scenario_.model.path, "The reference model, or a workspace");
        parser.option("b", "B", otherPath_,
                      "A model, or A's tensors in an .npz file or a folder; A itself with --numerics-b");
        declareNumerics(parser, "--numerics-b", otherNumerics_, "Whose arithmetic B runs with, A's if absent");
        parser.option("--member-b", "NAME", otherMember_, "The model to take from B, if that is a container");
        scenario_.declare(parser);
        parser.option("--input-folder", "FOLDER", folder_, "Aggregate over every file in it, each as one input");
        labels_.declare(parser);
        shown_.declare(parser);
        parser.real("--tolerance", "ERROR", tolerance_, "A node's own error up to this is no fault");
        parser.real("--min-snr", "DB", minSnr_, "Exit with 4 if any tensor's SNR is lower");
        parser.option("--channels", "TENSOR", channelsOf_, "Also give this tensor's error for each channel");
        parser.option("--csv", "X.csv", csvPath_, "Write the rows");
        parser.flag("--all-changes", allChanges_, "List every structural change, however many");
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        if (minSnr_ && std::isnan(*minSnr_)) {
            throw UsageError("--min-snr takes a number of decibels");
        }
        if (otherPath_.empty() && otherNumerics_.empty()) {
            throw UsageError("B is required, unless --numerics-b is given");
        }
        if (!(tolerance_.value_or(0) >= 0)) {
            throw UsageError("--tolerance takes a size of error, 0 or more");
        }
        const ResultOptions options = shown_.options(labels_.path);
        const ComparisonRequest request = makeRequest();
        const Comparison comparison = compare(request, CancelFlag::never(), printProgress);
        for (const std::string& notice : comparison.notices) {
            printNotice("note: " + notice);
        }
        for (const ComparedSample& sample : comparison.samples) {
            if (!sample.problem.empty()) {
                printNotice("skipped: " + sample.problem);
            }
        }
        if (!csvPath_.empty()) {
            writeFileAtomically(csvPath_, toCsv(comparison));
        }
        const std::vector<std::string> labels = labelsOf(comparison.a);
        const Confusion ofA = confusionOf(comparison, &ComparedSample::classA, labels);
        const Confusion ofB = confusionOf(comparison, &ComparedSample::classB, labels);
        const std::vector<Difference> channels = channelsOf(request, comparison);
        const auto [resultsA, resultsB] = decodeBoth(request, comparison, options);
        if (json_) {
            Json result = report(comparison);
            result.update({{"results", resultsJson(resultsA)}, {"results_b", resultsJson(resultsB)}});
            if (ofB.accuracy()) {
                result.update(accuracyJson(ofB));
                result["accuracy_a"] = jsonOrNull(ofA.accuracy());
            }
            for (const Difference& channel : channels) {
                result["channels"].push_back({{"snr_db", jsonNumber(channel.snrDb())},
                                              {"max_abs", jsonNumber(channel.maxAbs())},
                                              {"peak", channel.rangeA.magnitude()}});
            }
            printJson(result);
        } else {
            printRows(comparison);
            printLists(comparison);
            if (!comparison.b.isDump() && comparison.b.model != comparison.a.model) {
                printChanges(comparison, allChanges_);
            }
            printChannels(channels);
            for (const auto& [results, heading] : {std::pair(&resultsA, "\nA"), {&resultsB, "B"}}) {
                for (const Result& result : results->all) {
                    if (result.kind != ResultKind::Values) {
                        printResult(result, heading);
                    }
                }
            }
            printAccuracy("Accuracy of A", ofA, labels);
            printAccuracy("Accuracy of B", ofB, labels);
            fmt::print("\n{}\n", comparison.verdict);
        }
        if (!resultsA.refusal.empty()) {
            throw UsageError(resultsA.refusal);
        }
        return outcomeOf(comparison);
    }

private:
    ComparisonRequest makeRequest() const
    {
        LoadedScenario a = scenario_.load(scenario_.open());
        ComparedSide b = openOtherSide(sideOf(a.scenario()), otherPath_,
                                       {otherMember_, scenario_.model.options.allowOutsideWeights});
        if (b.isDump() && !otherNumerics_.empty()) {
            throw UsageError("a dump is not run, so --numerics-b cannot apply to it; use --numerics");
        }
        return {.a = std::move(a),
                .b = std::move(b),
                .numericsB = numericsNamed(otherNumerics_),
                .folder = folder_,
                .image = scenario_.inputs.imageOptions(),
                .tolerance = tolerance_.value_or(0)};
    }

    /// It takes another run of both sides, so only for one input and for outputs that may mean something.
    std::pair<Results, Results> decodeBoth(const ComparisonRequest& request, const Comparison& comparison,
                                           const ResultOptions& options) const
    {
        const Model& model = *comparison.a.model;
        const auto isPicture = [&](int tensor) {
            const TensorInfo& info = model.at(TensorId{comparison.a.subgraph, tensor});
            return takesImages(info, info.shape);
        };
        if (!folder_.empty() || request.a.invocationCount() > 1 ||
            (options.showAs == "auto" && !classifierOutputOf(model, comparison.a.subgraph) &&
             std::ranges::none_of(model.subgraphs[comparison.a.subgraph].inputs, isPicture))) {
            return {};
        }
        return decodeAlike(model, outputsOfBoth(request, comparison, 0, WithPicture::No), options);
    }

    std::vector<std::string> labelsOf(const ComparedSide& side) const
    {
        const std::optional<TensorId> scores = classifierOutputOf(*side.model, side.subgraph);
        return scores ? labels_.labels(*side.model, *scores) : std::vector<std::string>();
    }

    std::vector<Difference> channelsOf(const ComparisonRequest& request, const Comparison& comparison) const
    {
        if (channelsOf_.empty()) {
            return {};
        }
        const TensorId id{comparison.a.subgraph, findTensor(*comparison.a.model, comparison.a.subgraph, channelsOf_)};
        const auto row = std::ranges::find(comparison.rows, id, &ComparisonRow::id);
        require(row != comparison.rows.end(), "--channels: {} was not compared",
                describe(id.tensor, comparison.a.model->at(id)));
        return errorByChannel(request, comparison, *row);
    }

    ExitCode outcomeOf(const Comparison& comparison) const
    {
        if (!comparison.stopMessage.empty()) {
            printNotice(comparison.stopMessage);
            return comparison.stoppedAtNull ? ExitCode::NullRegistration : ExitCode::Failed;
        }
        if (!minSnr_) {
            return ExitCode::Done;
        }
        if (const ComparisonRow* row = comparison.firstBelow(*minSnr_)) {
            printNotice(fmt::format("the check fails: {} has an SNR of {}, below {} dB", comparison.placeOf(*row),
                                    formatSnr(row->total.snrDb()), *minSnr_));
            return ExitCode::Stopped;
        }
        if (comparison.sizesDiffer || comparison.rows.empty() || comparison.rows.back().node < 0) {
            printNotice(comparison.sizesDiffer ? "the check fails: some matched tensors differ in size"
                                               : "the check fails: no computed tensor could be compared");
            return ExitCode::Stopped;
        }
        return ExitCode::Done;
    }

    ScenarioArguments scenario_;
    Path otherPath_;
    std::string otherMember_;
    std::string otherNumerics_;
    Path folder_;
    Path csvPath_;
    std::string channelsOf_;
    LabelArguments labels_;
    ResultArguments shown_;
    std::optional<double> tolerance_;
    std::optional<double> minSnr_;
    bool allChanges_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeCompareCommand()
{
    return std::make_unique<CompareCommand>();
}

} // namespace tensorstep::app
