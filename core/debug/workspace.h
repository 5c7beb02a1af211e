#pragma once

#include "core/debug/breakpoint.h"
#include "core/debug/snapshot.h"
#include "core/io/input_source.h"
#include "core/scenario/engine.h"

#include <map>
#include <string>
#include <vector>

namespace tensorstep {

/// What a user has set up around one model. Its paths are absolute; the file's are relative to it.
/// docs/workspaces.md describes the file.
struct Workspace {
    static constexpr int kVersion = 1;

    int entry = 0;
    /// By subgraph and tensor.
    std::map<int, std::map<int, InputSource>> inputs;
    std::vector<Breakpoint> breakpoints;
    std::vector<TensorId> watches;
    std::vector<Edit> edits;
    /// Not to be loaded unless the user agrees.
    std::vector<std::string> plugins;
    FlexMode flex = FlexMode::Auto;
    uint64_t seed = 0;
    /// The window's own part, as the text of a JSON object.
    std::string view = "{}";
};

/// Identifies a model's contents. Quick for any size, because it only samples a file of over 16 MiB.
std::string modelHash(const Model& model);

/// The text of a workspace file that lies in `folder`. `hash` is the model's, taken when it was opened.
std::string workspaceText(const Workspace& workspace, const Model& model, const std::string& hash,
                          const std::string& folder);

struct WorkspaceModel {
    std::string path;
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
    static WorkspaceFile read(const std::string& path);
    WorkspaceFile(std::string text, std::string path);

    /// Whether a file is one, judged by its first bytes.
    static bool recognises(const std::string& path);

    const std::string& path() const { return path_; }
    const WorkspaceModel& model() const { return model_; }
    FittedWorkspace fitTo(const Model& model, const std::string& hash) const;

private:
    std::string text_;
    std::string path_;
    WorkspaceModel model_;
};

} // namespace tensorstep
