#pragma once

#include <string>

namespace tensorstep::plugin {

/// The whole life of a plugin's process. `name` is for messages: the parent hands over the library itself.
void servePlugin(const std::string& name);

} // namespace tensorstep::plugin
