#include "core/kernels/simd/instruction_set.h"

#include "core/kernels/simd/targets.h"
#include "core/platform/processor.h"

#include <algorithm>

#if HWY_ARCH_X86
#include <cpuid.h>
#endif

namespace tensorstep::kernels::simd {
namespace {

struct InstructionSet {
    std::string name;
    int64_t target = 0;
    bool hasDotProducts = false;
};

/// The name of the instruction that QuadProducts uses on a target, or null if this processor lacks it.
/// Highway has checked that the system saves the target's registers.
const char* dotInstructionOf([[maybe_unused]] int64_t target)
{
#if HWY_ARCH_X86
    const auto features = [](unsigned page) {
        struct {
            unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        } found;
        __get_cpuid_count(7, page, &found.eax, &found.ebx, &found.ecx, &found.edx);
        return found;
    };
    const bool hasSecondPage = features(0).eax > 0;
    const bool has = target == HWY_AVX3 ? (features(0).ecx & bit_AVX512VNNI) != 0
                                        : target == HWY_AVX2 && hasSecondPage && (features(1).eax & bit_AVXVNNI) != 0;
    return has ? "VNNI" : nullptr;
#else
    return hasArmDotProducts() ? "SDOT" : nullptr;
#endif
}

const std::vector<InstructionSet>& instructionSets()
{
    static const std::vector<InstructionSet> kSets = [] {
        std::vector<InstructionSet> sets;
        // Every Arm64 processor has NEON, but Highway reports it only together with AES, which a Raspberry Pi 4 lacks.
        const bool onlyNeon = HWY_TARGETS == HWY_NEON;
        for (const int64_t target : onlyNeon ? std::vector<int64_t>{HWY_NEON} : hwy::SupportedAndGeneratedTargets()) {
            const std::string name = hwy::TargetName(target);
            if (const char* instruction = dotInstructionOf(target)) {
                sets.push_back({name + "+" + instruction, target, true});
            }
            if (target != HWY_SCALAR && target != HWY_EMU128) {
                sets.push_back({name, target});
            }
            // Never the best. With it, any x86 processor tests all that surrounds VNNI.
            if (target == HWY_SSE4) {
                sets.push_back({name + "+emulated VNNI", target, true});
            }
        }
        return sets;
    }();
    return kSets;
}

size_t setInUse = 0;

} // namespace

std::vector<std::string> availableInstructionSets()
{
    std::vector<std::string> names;
    for (const InstructionSet& set : instructionSets()) {
        names.push_back(set.name);
    }
    return names;
}

void useInstructionSet(const std::string& name)
{
    const std::vector<InstructionSet>& sets = instructionSets();
    const auto found = std::ranges::find(sets, name, &InstructionSet::name);
    setInUse = found != sets.end() ? found - sets.begin() : 0;
    hwy::SetSupportedTargetsForTest(found != sets.end() ? found->target : 0);
}

bool usesDotProducts()
{
    return !instructionSets().empty() && instructionSets()[setInUse].hasDotProducts;
}

} // namespace tensorstep::kernels::simd
