#include "core/model/external_weights.h"

#include "core/base/error.h"
#include "core/base/path.h"

#include <algorithm>
#include <filesystem>

namespace tensorstep {
namespace {

constexpr size_t kMaxFiles = 256;

} // namespace

ByteSpan ExternalWeightFiles::bytesOf(const std::string& name)
{
    if (!files_.contains(name)) {
        require(files_.size() < kMaxFiles, "the model names more than {} files", kMaxFiles);
        try {
            files_[name].opened = std::make_unique<ProtectedFile>(resolve(name));
        } catch (const Error& error) {
            files_[name].problem = error.what();
        }
    }
    const Outcome& outcome = files_[name];
    require(outcome.opened != nullptr, "{}", outcome.problem);
    return outcome.opened->file.bytes();
}

bool ExternalWeightFiles::hasChanged() const
{
    return std::ranges::any_of(
        files_, [](const auto& entry) { return entry.second.opened && entry.second.opened->file.hasChanged(); });
}

Path ExternalWeightFiles::resolve(const std::string& name) const
{
    namespace fs = std::filesystem;
    require(!modelPath_.empty(), "the model is not in a folder");
    require(name.find('\0') == std::string::npos, "the name is not a path");
    std::error_code error;
    const Path folder = fs::weakly_canonical(fs::absolute(modelPath_, error).parent_path(), error);
    require(!error, "{}", error.message());
    // Follows links, which could lead out of the folder too.
    Path path = fs::weakly_canonical(folder / name, error);
    require(!error, "{}", error.message());
    const bool isInside = std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
    require(isInside || allowOutside_, "the file is outside the model's folder; --allow-outside-weights permits that");
    require(fs::is_regular_file(path, error), "there is no such file");
    return path;
}

} // namespace tensorstep
