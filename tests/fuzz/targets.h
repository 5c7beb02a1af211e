#pragma once

// What the fuzzer and the mutation test feed with damaged bytes. docs/testing.md says how to run them.

#include "core/base/bytes.h"
#include "core/base/error.h"

#include <random>

namespace tensorstep::fuzz {

struct Target {
    std::string_view name;
    /// Throws an Error when it refuses the bytes. Any other exception is a fault.
    void (*read)(ByteSpan bytes);
    /// Set for files that are full of offsets, which most changes of length would spoil.
    void (*mutateInPlace)(std::span<uint8_t> bytes, std::mt19937_64& random) = nullptr;
};

std::span<const Target> targets();

/// Opens, analyses, lays out and runs a model, within bounds on steps, time and tensor memory.
void exerciseModel(ByteSpan bytes);

/// Returns whether `work` ended without an Error.
template <class Work>
bool succeeds(const Work& work)
{
    try {
        work();
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Overwrites a few numbers of 1, 4 or 8 bytes with their neighbours, or with values at the edge of a range.
void mutateNumbers(std::span<uint8_t> bytes, std::mt19937_64& random);
/// The same, mostly sparing the offsets and names, so that the model still opens and its kernels meet the damage.
void mutateModel(std::span<uint8_t> bytes, std::mt19937_64& random);

} // namespace tensorstep::fuzz
