#pragma once

#include "core/foreign/per_interpreter.h"
#include "core/plugin/library.h"
#include "core/runtime/registration.h"

namespace tensorstep::plugin {

/// One interpreter's use of one library.
class Session;
using Sessions = foreign::PerInterpreter<Session>;

/// Runs the factory's kernel as one of ours. `factory` belongs to `library`, and `sessions` serves only that library.
Registration remoteRegistration(const OperatorCode& code, const std::shared_ptr<Library>& library,
                                const Symbol& factory, const std::shared_ptr<Sessions>& sessions);

} // namespace tensorstep::plugin
