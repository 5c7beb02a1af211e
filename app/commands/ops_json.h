#pragma once

#include "app/cli/json_output.h"
#include "core/analysis/targets/registrations.h"

namespace tensorstep::app {

/// The document that `ops --json` prints.
Json registrationsJson(const Model& model, const RegistrationReport& report);

} // namespace tensorstep::app
