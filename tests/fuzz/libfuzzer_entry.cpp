// The functions that libFuzzer calls. FUZZ_TARGET in the environment names the target.

#include "tests/fuzz/targets.h"

#include <algorithm>
#include <cstdlib>

using namespace tensorstep;

namespace {

const fuzz::Target& chosenTarget()
{
    static const fuzz::Target kTarget = [] {
        const char* name = std::getenv("FUZZ_TARGET");
        const auto found = std::ranges::find(fuzz::targets(), name != nullptr ? name : "model", &fuzz::Target::name);
        if (found == fuzz::targets().end()) {
            for (const fuzz::Target& target : fuzz::targets()) {
                fmt::print(stderr, "FUZZ_TARGET={}\n", target.name);
            }
            fmt::print(stderr, "FUZZ_TARGET is none of these\n");
            std::_Exit(2);
        }
        return *found;
    }();
    return kTarget;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the runtime's own names
/// Exceptions fill the sanitizer's false stack with dead frames, which makes every later call several times slower.
extern "C" const char* __asan_default_options()
{
    return "detect_stack_use_after_return=0";
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed)
{
    std::mt19937_64 random(seed);
    if (chosenTarget().mutateInPlace == nullptr || random() % 8 == 0) {
        return LLVMFuzzerMutate(data, size, maxSize);
    }
    chosenTarget().mutateInPlace({data, size}, random);
    return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    fuzz::succeeds([&] { chosenTarget().read({data, size}); });
    return 0;
}
// NOLINTEND(readability-identifier-naming)
