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

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's own names
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed)
{
    std::mt19937_64 random(seed);
    if (!chosenTarget().keepsLength || size == 0 || random() % 5 == 0) {
        return LLVMFuzzerMutate(data, size, maxSize);
    }
    fuzz::mutateNumbers({data, size}, random);
    return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    fuzz::succeeds([&] { chosenTarget().read({data, size}); });
    return 0;
}
// NOLINTEND(readability-identifier-naming)
