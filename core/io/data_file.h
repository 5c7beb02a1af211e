#pragma once

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <string>
#include <vector>

namespace tensorstep {

/// The contents of a file, a pipe or standard input ("-"), or at most their first `headBytes`. Errors give the cause
/// but not the path.
std::string readDataFile(const Path& path);
std::string readDataFileHead(const Path& path, int64_t headBytes);

/// The files of a folder that may be inputs, by name, with numbers in their order. Fails when there are none.
std::vector<Path> listDataFiles(const Path& folder);

/// Runs `action`, and puts `subject` in front of the message of any Error that does not start with it.
template <class Subject, class Action>
auto naming(const Subject& subject, const Action& action)
{
    try {
        return action();
    } catch (const Error& error) {
        const std::string prefix = fmt::format("{}: ", subject);
        fail("{}{}", std::string_view(error.what()).starts_with(prefix) ? "" : prefix, error.what());
    } catch (const std::bad_alloc&) {
        fail("{}: there is not enough memory", subject);
    }
}

} // namespace tensorstep
