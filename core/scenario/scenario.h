#pragma once

#include "core/io/input_source.h"
#include "core/scenario/edit.h"
#include "core/scenario/engine.h"

#include <set>

namespace tensorstep {

/// A call of a signature's subgraph. One with a stream stands for as many invocations as that has frames.
struct Invocation {
    int subgraph = 0;
    InputSources inputs = {};
    /// How many times it is made. With a stream, the stream plays this many times.
    int64_t repeat = 1;

    bool has(InputSource::Kind kind) const
    {
        return std::ranges::any_of(inputs, [&](const auto& input) { return input.second.kind == kind; });
    }
    bool operator==(const Invocation&) const = default;
};

/// The one description of a run, which starts from a reset state. A plain value: `LoadedScenario` reads what it names.
struct Scenario {
    ModelPtr model;
    EngineOptions engine = {};
    /// In order; at least one. Elsewhere an invocation's number counts every frame and repetition, from 0.
    std::vector<Invocation> invocations = {Invocation()};
    /// The invocations before which variables and fed-back values are reset.
    std::set<int64_t> resets = {};
    /// Oldest first.
    std::vector<Edit> edits = {};

    /// Whether it was set up to run many times, rather than invoked again by hand.
    bool isSequence() const
    {
        return std::ranges::any_of(invocations, [](const Invocation& each) {
            return each.repeat > 1 || each.has(InputSource::Kind::Stream) || each.has(InputSource::Kind::Positions);
        });
    }
    bool hasRandomInput() const
    {
        return std::ranges::any_of(invocations, [this](const Invocation& each) {
            return tensorstep::hasRandomInput(*model, each.subgraph, each.inputs);
        });
    }
    bool operator==(const Scenario&) const = default;
};

} // namespace tensorstep
