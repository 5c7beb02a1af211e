#pragma once

// A folder of inputs, whose subfolders may name the true classes.

#include "core/base/path.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

/// Names are untrusted bytes.
struct DataSetFile {
    Path path;
    /// From the folder on: "cat/1.jpg".
    std::string name;
    /// Empty for a file that lies in the folder itself.
    std::string subfolder;
};

/// Their names, without hidden ones.
std::set<std::string> subfoldersOf(const Path& folder);
/// The folder's own files, and then those of each subfolder. Fails when there are none.
std::vector<DataSetFile> listDataSet(const Path& folder);

/// Told how many files are done, on any thread.
using DataSetProgress = std::function<void(int done, int total)>;

/// How many files are worth running at once: one for each core, while their activations fit the memory budget.
int workersFor(const Scenario& scenario);

/// Runs one file on the thread of `worker`, and returns what is to be done with its result.
using InputWork = std::function<std::function<void()>(int worker, const DataSetFile&)>;

/// Calls what `work` returns, or `skip` with the Error that it throws, for one file at a time and in their order. Fails
/// when all are skipped.
void forEachInput(const Path& folder, int workers, const InputWork& work,
                  const std::function<void(const DataSetFile&, const std::string&)>& skip, const CancelFlag& cancel,
                  const DataSetProgress& progress = {});

/// Those of the last invocation's picture, for a folder's pictures to be prepared alike.
ImageOptions imageOptionsOf(const Scenario& scenario);
/// With the file in the place of the last invocation's sources that it fits.
Scenario withInputFile(Scenario scenario, const Path& path, const ImageOptions& image);

/// Up to `most` of `count` positions, evenly spread.
std::vector<size_t> spreadOver(size_t count, size_t most);

/// The first output that holds one score for each of several classes.
std::optional<TensorId> classifierOutputOf(const Model& model, int subgraph);
/// The class with the highest score; nothing when the value is not one row of scores.
std::optional<int64_t> predictedClass(const Model& model, TensorId id, const Tensor& value);

/// A classifier's answers against the classes that subfolders name.
class Confusion {
public:
    /// A subfolder is matched by label, else by number, else by its place among as many names as there are classes.
    Confusion(const std::set<std::string>& subfolders, const std::vector<std::string>& labels, int64_t classCount);

    /// Ignores a subfolder that names no class.
    void add(const std::string& subfolder, int64_t predicted);
    /// From 0 to 1; nothing while no true class is known.
    std::optional<double> accuracy() const;
    /// By true and predicted class, without zeros.
    const std::map<std::pair<int64_t, int64_t>, int64_t>& counts() const { return counts_; }
    std::optional<int64_t> classOf(const std::string& subfolder) const;

private:
    std::map<std::string, int64_t> classes_;
    std::map<std::pair<int64_t, int64_t>, int64_t> counts_;
};

} // namespace tensorstep
