#pragma once

#include "tests/support/kernel_trial.h"

namespace tensorstep::test {

/// Draws random nodes of some operators that have a tuned kernel.
struct TrialFamily {
    const char* name;
    Trial (*draw)(Dice&);
};

std::span<const TrialFamily> trialFamilies();

} // namespace tensorstep::test
