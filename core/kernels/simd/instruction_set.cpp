#include "core/kernels/simd/instruction_set.h"

#include "core/kernels/simd/targets.h"

namespace tensorstep::kernels::simd {
namespace {

const std::vector<int64_t>& vectorTargets()
{
    static const std::vector<int64_t> kTargets = [] {
        std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
        std::erase_if(targets, [](int64_t target) { return target == HWY_SCALAR || target == HWY_EMU128; });
        return targets;
    }();
    return kTargets;
}

} // namespace

std::vector<std::string> availableInstructionSets()
{
    std::vector<std::string> names;
    for (const int64_t target : vectorTargets()) {
        names.emplace_back(hwy::TargetName(target));
    }
    return names;
}

void useInstructionSet(const std::string& name)
{
    int64_t chosen = 0;
    for (const int64_t target : vectorTargets()) {
        chosen |= name == hwy::TargetName(target) ? target : 0;
    }
    hwy::SetSupportedTargetsForTest(chosen);
}

} // namespace tensorstep::kernels::simd
