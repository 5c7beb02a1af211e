#pragma once

#include "tests/support/kernel_trial.h"

namespace tensorstep::test {

Trial lstmTrial(Dice& dice);
Trial rnnTrial(Dice& dice);
Trial svdfTrial(Dice& dice);

} // namespace tensorstep::test
