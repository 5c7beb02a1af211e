#include "core/platform/processor.h"

#include <sys/auxv.h>

#include <algorithm>

// A function fills in a large result at an address that its caller passes, and one that returns a pointer ignores that
// address. So one call serves both, if it passes the address where the calling convention has it.
extern "C" const void* tensorstepCallWithResultAt(void* address, void* function);

#ifdef __x86_64__
extern "C" const void* tensorstepCallWithResultAt(void* address, void* function)
{
    return reinterpret_cast<const void* (*)(void*)>(function)(address);
}
#elif defined(__aarch64__)
// There it is in x8, which no C++ parameter reaches. Branch protection lets a jump through x16 enter a function.
asm(R"(
    .pushsection .text
    .balign 4
    .globl tensorstepCallWithResultAt
    .hidden tensorstepCallWithResultAt
    .type tensorstepCallWithResultAt, %function
tensorstepCallWithResultAt:
    mov x8, x0
    mov x16, x1
    br x16
    .popsection
)");
#else
#error "Say here where this processor's calling convention passes the address of a large result."
#endif

namespace tensorstep {

bool hasArmDotProducts()
{
#ifdef __aarch64__
    return (::getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
    return false;
#endif
}

const void* callForPointerOrStructure(void* function, std::span<std::byte> storage)
{
    // Not every convention returns the address too, so only the storage tells whether it was filled in.
    constexpr std::byte kUntouched{0xa5};
    std::ranges::fill(storage, kUntouched);
    const void* returned = tensorstepCallWithResultAt(storage.data(), function);
    return std::ranges::count(storage, kUntouched) == std::ssize(storage) ? returned : storage.data();
}

} // namespace tensorstep
