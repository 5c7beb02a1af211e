#pragma once

#include "core/io/stream.h"
#include "core/scenario/origin.h"
#include "core/scenario/scenario.h"

namespace tensorstep {

using InputsPtr = std::shared_ptr<const PreparedInputs>;

/// One item of a scenario's list with its files read. Thread-safe.
class LoadedInvocation {
public:
    /// Reads the streams, and runs them through their front ends. The other inputs are made when first asked for.
    LoadedInvocation(ModelPtr model, Invocation invocation, const Engine& engine, ImageDecoder decoder,
                     const CancelFlag& cancel);

    const Invocation& invocation() const { return invocation_; }
    /// The invocations that it stands for.
    int64_t count() const { return count_; }
    /// By the input's position.
    const std::map<size_t, Stream>& streams() const { return streams_; }
    /// For the `index`th of them.
    InputsPtr inputs(int64_t index, const Origin& origin) const;

private:
    InputsPtr fixedInputs() const;

    ModelPtr model_;
    Invocation invocation_;
    uint64_t seed_;
    ImageDecoder decoder_;
    std::map<size_t, Stream> streams_;
    /// The positions of the fed inputs.
    std::vector<size_t> feeds_;
    /// And of those that follow a language model's tokens.
    std::vector<size_t> tokenInputs_;
    int64_t frames_ = 1;
    int64_t count_ = 1;
    mutable std::mutex mutex_;
    mutable InputsPtr fixed_;
};

} // namespace tensorstep
