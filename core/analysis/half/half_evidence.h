#pragma once

#include "core/analysis/half/half_fault.h"
#include "core/scenario/player.h"

namespace tensorstep {

/// Watches a node that runs in float32, for the operand that half floats would serve worst.
class HalfWitness {
public:
    explicit HalfWitness(NodeId node) : node_(node) {}

    /// After each node of the run.
    void observe(Player& player, NodeId completed);
    HalfEvidence evidence(const Model& model) const;

private:
    /// A later kind goes before an earlier one.
    enum class Kind : uint8_t { TooFine, TooSmall, TooSmallConstant, TooLarge };

    struct Sighting {
        Kind kind = Kind::TooFine;
        /// Orders those of one kind.
        double size = -1;
        int tensor = -1;
        int64_t element = 0;
        float value = 0;
        Moment moment = {};
    };

    static Sighting worstIn(std::span<const float> values, bool isConstant);
    std::string adviceOn(const Model& model) const;

    NodeId node_;
    Sighting worst_;
};

} // namespace tensorstep
