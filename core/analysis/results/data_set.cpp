#include "core/analysis/results/data_set.h"

#include "core/analysis/results/predictions.h"
#include "core/base/path.h"
#include "core/io/data_file.h"

#include <charconv>
#include <condition_variable>
#include <filesystem>
#include <future>
#include <thread>

namespace tensorstep {
namespace {

/// Folders are often named "Tabby_cat" where the label is "tabby cat".
std::string classKeyOf(std::string name)
{
    for (char& letter : name) {
        letter = letter == '_' ? ' ' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return name;
}

} // namespace

std::set<std::string> subfoldersOf(const Path& folder)
{
    std::set<std::string> subfolders;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code unreadable;
        const std::string name = entry->path().filename().string();
        if (entry->is_directory(unreadable) && !name.starts_with('.') && name != "__MACOSX") {
            subfolders.insert(name);
        }
    }
    return subfolders;
}

std::vector<DataSetFile> listDataSet(const Path& folder)
{
    std::set<std::string> subfolders = subfoldersOf(folder);
    subfolders.insert("");
    std::vector<DataSetFile> files;
    std::string firstProblem;
    for (const std::string& subfolder : subfolders) {
        try {
            for (const Path& path : listDataFiles(subfolder.empty() ? folder : folder / subfolder)) {
                files.push_back({path, (subfolder / path.filename()).generic_string(), subfolder});
            }
        } catch (const Error& problem) {
            firstProblem = firstProblem.empty() ? problem.what() : firstProblem;
        }
    }
    require(!files.empty(), "{}", firstProblem);
    return files;
}

int workersFor(const Scenario& scenario)
{
    double bytes = 1;
    for (const Subgraph& graph : scenario.model->subgraphs) {
        for (const TensorInfo& info : graph.tensors) {
            bytes += static_cast<double>(info.shape.count()) * sizeof(float);
        }
    }
    const double fitting = static_cast<double>(scenario.engine.memoryBudget) / bytes;
    return std::max(static_cast<int>(std::min<double>(fitting, std::thread::hardware_concurrency())), 1);
}

void forEachInput(const Path& folder, int workers, const InputWork& work,
                  const std::function<void(const DataSetFile&, const std::string&)>& skip, const CancelFlag& cancel,
                  const DataSetProgress& progress)
{
    const std::vector<DataSetFile> files = listDataSet(folder);
    const int total = static_cast<int>(files.size());
    std::string firstProblem;
    bool anyUsed = false;
    const auto resultOf = [&](int worker, const DataSetFile& file) -> std::function<void()> {
        cancel.throwIfRequested();
        try {
            return [&anyUsed, take = work(worker, file)] {
                take();
                anyUsed = true;
            };
        } catch (const Error& error) {
            return [&, problem = std::string(error.what())] {
                skip(file, problem);
                firstProblem = firstProblem.empty() ? problem : firstProblem;
            };
        }
    };
    std::mutex mutex;
    std::condition_variable turnChanged;
    int turn = 0;
    std::exception_ptr failure;
    // Each worker has fixed files, so sums come out the same in every run.
    const auto serve = [&](int worker) {
        try {
            for (int index = worker; index < total; index += workers) {
                const std::function<void()> take = resultOf(worker, files[index]);
                std::unique_lock lock(mutex);
                turnChanged.wait(lock, [&] { return turn == index || failure; });
                if (failure) {
                    return;
                }
                take();
                if (progress) {
                    progress(index, total);
                }
                ++turn;
                turnChanged.notify_all();
            }
        } catch (...) {
            const std::scoped_lock lock(mutex);
            failure = failure ? failure : std::current_exception();
            turnChanged.notify_all();
        }
    };
    std::vector<std::future<void>> others;
    for (int worker = 1; worker < std::min(workers, total); ++worker) {
        others.push_back(std::async(std::launch::async, serve, worker));
    }
    serve(0);
    others.clear();
    if (failure) {
        std::rethrow_exception(failure);
    }
    require(anyUsed, "{}: no file in the folder is an input for the model; the first: {}", folder, firstProblem);
}

ImageOptions imageOptionsOf(const Scenario& scenario)
{
    ImageOptions options;
    for (const auto& [tensor, source] : scenario.invocations.back().inputs) {
        options = source.image == ImageOptions() ? options : source.image;
    }
    return options;
}

Scenario withInputFile(Scenario scenario, const Path& path, const ImageOptions& image)
{
    Invocation& last = scenario.invocations.back();
    for (auto& [tensor, source] : assignFile(*scenario.model, last.subgraph, path)) {
        source.image = image;
        last.inputs.insert_or_assign(tensor, source);
    }
    return scenario;
}

std::vector<size_t> spreadOver(size_t count, size_t most)
{
    std::vector<size_t> positions(std::min(count, most));
    for (size_t i = 0; i < positions.size(); ++i) {
        positions[i] = i * count / positions.size();
    }
    return positions;
}

std::optional<TensorId> classifierOutputOf(const Model& model, int subgraph)
{
    for (const int tensor : model.subgraphs[subgraph].outputs) {
        const TensorInfo& info = model.at(TensorId{subgraph, tensor});
        if ((isFloat(info.type) || info.quantization.isAffine()) && info.shape.count() > 1 &&
            info.shape.count() == classCountOf(info.shape)) {
            return TensorId{subgraph, tensor};
        }
    }
    return std::nullopt;
}

std::optional<int64_t> predictedClass(const Model& model, TensorId id, const Tensor& value)
{
    if (!value || value.count() != classCountOf(value.shape())) {
        return std::nullopt;
    }
    const std::vector<TopValue> top = topValues(model, id, value, {}, 1);
    return top.empty() ? std::nullopt : std::optional(top[0].index);
}

Confusion::Confusion(const std::set<std::string>& subfolders, const std::vector<std::string>& labels,
                     int64_t classCount)
{
    std::vector<std::string> keys;
    std::ranges::transform(labels, std::back_inserter(keys), classKeyOf);
    const std::vector<std::string> names(subfolders.begin(), subfolders.end());
    for (const std::string& name : names) {
        int64_t number = -1;
        const bool isNumber =
            std::from_chars(name.data(), name.data() + name.size(), number).ptr == name.data() + name.size();
        if (const auto label = std::ranges::find(keys, classKeyOf(name)); label != keys.end()) {
            classes_[name] = label - keys.begin();
        } else if (isNumber && number >= 0 && number < classCount) {
            classes_[name] = number;
        }
    }
    // As Keras and torchvision number them.
    if (classes_.empty() && std::ssize(names) == classCount) {
        for (int64_t place = 0; place < classCount; ++place) {
            classes_[names[place]] = place;
        }
    }
}

std::optional<int64_t> Confusion::classOf(const std::string& subfolder) const
{
    const auto found = classes_.find(subfolder);
    return found != classes_.end() ? std::optional(found->second) : std::nullopt;
}

void Confusion::add(const std::string& subfolder, int64_t predicted)
{
    if (const std::optional<int64_t> truth = classOf(subfolder)) {
        ++counts_[{*truth, predicted}];
    }
}

std::optional<double> Confusion::accuracy() const
{
    double right = 0;
    double all = 0;
    for (const auto& [classes, count] : counts_) {
        all += static_cast<double>(count);
        right += classes.first == classes.second ? static_cast<double>(count) : 0;
    }
    return all > 0 ? std::optional(right / all) : std::nullopt;
}

} // namespace tensorstep
