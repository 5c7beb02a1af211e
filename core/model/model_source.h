#pragma once

// Where an opened model came from.

#include "core/model/model.h"

namespace tensorstep {

/// Opens the bytes of a changed copy. It has the original's path, and the functions below answer for the original.
ModelPtr openChangedModel(std::vector<uint8_t> bytes, const ModelPtr& original);
/// The model that such a copy was made from; any other model itself.
ModelPtr originalOf(const ModelPtr& model);

/// Whether its file, or one with its external weights, was rewritten, replaced or removed since opening.
/// After a change the model stays safe to use, but its constants may be another file's bytes, or zeros.
bool fileHasChanged(const Model& model);

/// The names of all models in its container, as OpenOptions::member takes them; none for a plain file.
std::vector<std::string> membersOf(const Model& model);

/// Another file of its container: an entry of a ZIP archive, or a LiteRT-LM section by the name of its type.
std::optional<std::string> bundledFile(const Model& model, std::string_view name);

/// What had to be unwrapped, outermost first: "gzip file", "tar archive". None for a plain file.
std::vector<std::string> wrappersOf(const Model& model);

} // namespace tensorstep
