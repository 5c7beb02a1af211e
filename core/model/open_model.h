#pragma once

#include "core/base/path.h"
#include "core/model/model.h"

#include <string>
#include <vector>

namespace tensorstep {

struct OpenOptions {
    /// The model to take from a container; may be empty when it holds only one.
    std::string member;
    /// Whether external weights may lie outside the model's folder.
    bool allowOutsideWeights = false;
};

/// A container holds several models and none, or an unknown one, was named.
class MemberRequired : public Error {
public:
    MemberRequired(const std::string& message, std::vector<std::string> names)
        : Error(message), members(std::move(names))
    {}

    std::vector<std::string> members;
};

/// Maps and validates a model without reading its weights. Throws an Error that names the file and the cause.
ModelPtr openModel(const Path& path, const OpenOptions& options = {});

/// The same for a file's contents already in memory; `name` stands for the path in messages.
ModelPtr openModelFromMemory(std::vector<uint8_t> bytes, const Path& name, const OpenOptions& options = {});

} // namespace tensorstep
