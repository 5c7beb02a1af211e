#pragma once

#include "app/command.h"

namespace tensorstep::app {

std::unique_ptr<Command> makeInfoCommand();
std::unique_ptr<Command> makeRunCommand();

} // namespace tensorstep::app
