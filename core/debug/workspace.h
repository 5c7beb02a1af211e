#pragma once

#include "core/base/path.h"
#include "core/debug/breakpoint.h"
#include "core/scenario/scenario.h"

#include <map>
#include <string>
#include <vector>

namespace tensorstep {

/// What a user has set up around one model. Its paths are absolute; the file's are relative to it.
/// docs/workspaces.md describes the file.
struct Workspace {
    static constexpr int kVersion = 2;

    /// Its plugins are not to be loaded unless the user agrees.
    Scenario scenario;
    /// By subgraph, the sources to use when it is next chosen.
    std::map<int, InputSources> spareInputs = {};
    std::vector<Breakpoint> breakpoints = {};
    std::vector<TensorId> watches = {};
    /// Where the debugger stood.
    Moment position = {};
    /// The window's own part, as the text of a JSON object.
    std::string view = "{}";

    bool operator==(const Workspace&) const = default;
};

/// `theirs` with the changes that lead from `base` to `mine`. Where both changed one thing, mine wins.
Workspace mergedWorkspace(const Workspace& base, const Workspace& mine, Workspace theirs);

/// Identifies a model's contents. Quick for any size, because it only samples a file of over 16 MiB.
std::string modelHash(const Model& model);

/// The text of a workspace file that lies in `folder`. `hash` is the model's, taken when it was opened.
std::string workspaceText(const Workspace& workspace, const std::string& hash, const Path& folder);

struct WorkspaceModel {
    Path path;
    std::string member;
};

struct FittedWorkspace {
    Workspace workspace;
    /// The model is not the one that it was saved for, so tensors were found by name.
    bool modelChanged = false;
    /// What could not be carried over, as printable phrases.
    std::vector<std::string> dropped;
};

/// A workspace file, read but not yet fitted to a model. Errors name the file.
class WorkspaceFile {
public:
    /// Fails when the file is damaged, or from a newer release.
    static WorkspaceFile read(const Path& path);
    WorkspaceFile(std::string text, Path path);

    /// Whether a file is one, judged by its first bytes.
    static bool recognises(const Path& path);

    const Path& path() const { return path_; }
    const std::string& text() const { return text_; }
    const WorkspaceModel& model() const { return model_; }
    FittedWorkspace fitTo(const ModelPtr& model, const std::string& hash) const;

private:
    std::string text_;
    Path path_;
    WorkspaceModel model_;
};

} // namespace tensorstep
