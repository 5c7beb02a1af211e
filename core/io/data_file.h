#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

#include <filesystem>
#include <string>
#include <vector>

namespace tensorstep {

/// The contents of a file, a pipe or standard input ("-"), or at most their first `headBytes`. Errors give the cause
/// but not the path.
std::string readDataFile(const std::filesystem::path& path);
std::string readDataFileHead(const std::filesystem::path& path, int64_t headBytes);

/// The files of a folder that may be inputs, by name, with numbers in their order. Fails when there are none.
std::vector<std::string> listDataFiles(const std::filesystem::path& folder);

/// Runs `action`, and puts `subject` in front of the message of any Error that does not start with it.
template <class Action>
auto naming(const std::string& subject, const Action& action)
{
    try {
        return action();
    } catch (const Error& error) {
        const bool named = std::string_view(error.what()).starts_with(subject + ": ");
        fail("{}{}", named ? "" : subject + ": ", error.what());
    } catch (const std::bad_alloc&) {
        fail("{}: there is not enough memory", subject);
    }
}

} // namespace tensorstep
