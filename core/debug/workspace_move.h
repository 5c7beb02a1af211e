#pragma once

#include "core/debug/workspace.h"

namespace tensorstep {

/// For another model of the same original, such as one with one more change. What has no counterpart there is dropped.
Workspace movedTo(Workspace workspace, const ModelPtr& model);

} // namespace tensorstep
