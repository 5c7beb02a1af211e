#pragma once

#include <string>
#include <vector>

namespace tensorstep::kernels::simd {

/// The instruction sets that the tuned kernels are built for and this processor has, best first.
std::vector<std::string> availableInstructionSets();
/// Makes nodes that are prepared from now on use one of them; any other name restores the best.
/// No kernel may be running.
void useInstructionSet(const std::string& name);
/// Whether the set in use multiplies bytes four at a time: VNNI on x86, SDOT on Arm.
bool usesDotProducts();

} // namespace tensorstep::kernels::simd
