#pragma once

#include "core/debug/workspace.h"

#include <QString>

#include <mutex>

namespace tensorstep::ui {

/// The file that keeps a model's workspace between runs. Other windows may write it too, so saving merges.
/// Thread-safe.
class AutomaticWorkspace {
public:
    AutomaticWorkspace(ModelPtr model, std::string hash)
        : model_(std::move(model)), hash_(std::move(hash)), path_(pathFor(*model_))
    {}

    static QString pathFor(const Model& model);
    const QString& path() const { return path_; }

    /// Nothing when there is no file. Throws an Error when it is damaged or from a newer release.
    std::optional<FittedWorkspace> read();
    /// Writes what has changed since the last call, unless a later `serial` has come first. When that overrules another
    /// window's inputs, it keeps that window's workspace in a file of its own, and returns the path.
    QString save(const Workspace& workspace, int64_t serial);

private:
    ModelPtr model_;
    std::string hash_;
    QString path_;
    std::mutex mutex_;
    int64_t serial_ = 0;
    /// What this window last had, and what the file then held, with its text.
    Workspace own_{{model_}};
    Workspace stored_{{model_}};
    QByteArray text_;
};

} // namespace tensorstep::ui
