#include "app/cli/folder_run.h"

#include "app/cli/data_set_output.h"
#include "core/base/text.h"
#include "core/scenario/player.h"

namespace tensorstep::app {

ExitCode runOverFolder(const LoadedScenario& scenario, const Path& folder, const ImageOptions& image,
                       const LabelArguments& labels, bool json)
{
    const Model& model = *scenario.model();
    const std::optional<TensorId> scores = classifierOutputOf(model, scenario.scenario().invocations.back().subgraph);
    const std::vector<std::string> names = scores ? labels.labels(model, *scores) : std::vector<std::string>();
    Confusion confusion(subfoldersOf(folder), names, scores ? model.at(*scores).shape.count() : 0);
    std::vector<std::optional<Player>> players(workersFor(scenario.scenario()));
    std::optional<Fault> firstFault;
    Json samples = Json::array();
    const auto take = [&](const DataSetFile& file, const std::optional<Fault>& fault, int64_t predicted) {
        firstFault = firstFault ? firstFault : fault;
        const std::string label = predicted >= 0 && predicted < std::ssize(names) ? names[predicted] : "";
        std::string outcome = fault ? fault->message : "finished";
        if (predicted >= 0) {
            confusion.add(file.subfolder, predicted);
            outcome = classText(predicted, names);
        }
        if (json) {
            samples.push_back({{"name", file.name},
                               {"class", predicted < 0 ? Json() : Json(predicted)},
                               {"label", label.empty() ? Json() : Json(label)},
                               {"stopped", fault ? Json(fault->message) : Json()}});
        } else {
            fmt::print("{}: {}\n", printable(file.name), outcome);
        }
    };
    const auto work = [&](int worker, const DataSetFile& file) {
        Player& player = players[worker] ? *players[worker] : players[worker].emplace(scenario);
        player.replaceScenario(scenario.with(withInputFile(scenario.scenario(), file.path, image)));
        const std::optional<Fault> fault = player.play({});
        const Tensor value = scores && !fault ? player.interpreter().value(*scores) : Tensor();
        return std::bind_front(take, file, fault,
                               predictedClass(model, scores.value_or(TensorId()), value).value_or(-1));
    };
    forEachInput(
        folder, static_cast<int>(players.size()), work,
        [](const DataSetFile&, const std::string& why) { printNotice("skipped: " + why); }, CancelFlag::never(),
        printProgress);
    if (json) {
        const char* stopped = firstFault && firstFault->isNull ? "null_registration" : "error";
        Json result{{"status", firstFault ? stopped : "finished"},
                    {"message", firstFault ? firstFault->message : ""},
                    {"samples", std::move(samples)}};
        result.update(confusion.accuracy() ? accuracyJson(confusion) : Json::object());
        printJson(result);
    } else {
        printAccuracy("Accuracy", confusion, names);
    }
    if (!firstFault) {
        return ExitCode::Done;
    }
    return firstFault->isNull ? ExitCode::NullRegistration : ExitCode::Failed;
}

} // namespace tensorstep::app
