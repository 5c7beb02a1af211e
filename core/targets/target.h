#pragma once

// What another runtime would make of a model, judged from the file alone. All text is printable.

#include "core/flex/partitions.h"
#include "core/targets/litert/releases.h"
#include "core/targets/rules/refusal.h"

#include <array>

namespace tensorstep {

struct Target {
    enum class Runtime : uint8_t { LiteRt, Micro, Gpu, Xnnpack, Task };
    using enum Runtime;

    constexpr Target(Runtime which = LiteRt, Release ofLiteRt = kNewestRelease) : runtime(which), release(ofLiteRt) {}
    bool operator==(const Target&) const = default;

    Runtime runtime;
    Release release;
};

inline constexpr std::array kRuntimes{Target::LiteRt, Target::Micro, Target::Gpu, Target::Xnnpack, Target::Task};

/// The words of the command line: "litert", "litert@2.14", "tflm", "gpu", "xnnpack", "task".
std::string toString(Target target);
std::optional<Target> parseTarget(std::string_view text);
/// "LiteRT", "TFLite Micro", "the GPU delegate"
std::string titleOf(Target target);
/// What `checkTarget` looks at, and what it cannot see.
std::string blindSpotsOf(Target target);

struct DelegatePartition : Partition {
    /// Otherwise the delegate could take the nodes, but does not.
    bool isDelegated = true;
};

/// An entry of the operator codes that no node uses, but that stops the target from loading the model.
struct BlockingCode {
    int index = 0;
    OperatorCode code;
    Refusal refusal;
};

struct TargetCheck {
    /// By subgraph and node: nothing where the target takes it.
    std::vector<std::vector<std::optional<Refusal>>> nodes;
    std::vector<Refusal> ofModel;
    std::vector<BlockingCode> blockingCodes;
    /// Of the GPU delegate or XNNPACK, by subgraph and then in the order in which they run.
    std::vector<DelegatePartition> partitions;
};

TargetCheck checkTarget(const Model& model, Target target);

/// Whether a check of the target fails on it. To be left to the CPU is a refusal on the GPU, and usual for XNNPACK.
bool failsCheck(Target target, const Refusal& refusal);

} // namespace tensorstep
