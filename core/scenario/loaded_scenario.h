#pragma once

#include "core/scenario/loaded_invocation.h"

namespace tensorstep {

/// A Scenario that is ready to run: its plugins are loaded and its files read, once, for the debugger and every
/// analysis. A cheap handle to an immutable value, which any thread may use. Making one throws an Error for what cannot
/// be loaded or does not fit.
class LoadedScenario {
public:
    /// What to take from the disk again although the scenario names the same files.
    enum class Reload : uint8_t { Nothing, Inputs, Plugins };

    explicit LoadedScenario(const Scenario& scenario, ImageDecoder decoder = {});
    /// Shares the plugins that `engine` has loaded.
    LoadedScenario(Scenario scenario, const Engine& engine, ImageDecoder decoder,
                   const CancelFlag& cancel = CancelFlag::never());
    /// Another scenario, which shares with this one all that they have in common.
    LoadedScenario with(Scenario changed, Reload reload = Reload::Nothing,
                        const CancelFlag& cancel = CancelFlag::never()) const;

    const Scenario& scenario() const;
    const ModelPtr& model() const { return scenario().model; }
    const Engine& engine() const;
    const ImageDecoder& decoder() const;

    int64_t invocationCount() const;
    /// The place in `Scenario::invocations` that an invocation belongs to, and the first invocation of such an item.
    size_t itemOf(int64_t invocation) const;
    int64_t firstOf(size_t item) const;
    const LoadedInvocation& loadedItem(size_t item) const;
    const Invocation& at(int64_t invocation) const { return scenario().invocations[itemOf(invocation)]; }

    InputsPtr inputsOf(const Origin& origin) const;
    /// What the user should know about the inputs of all invocations, each once.
    std::vector<std::string> notices() const;
    /// The outputs of a subgraph that later invocations take, with the names that they use.
    std::span<const std::pair<std::string, int>> fedOutputs(int subgraph) const;
    std::vector<Override> overridesIn(int64_t invocation) const;
    /// Empty for a constant that is not edited.
    Tensor editedConstant(TensorId id) const;

    /// The earliest moment at which a run of this may differ from one of `earlier`; none if it can only be longer.
    std::optional<Moment> firstDifferenceFrom(const LoadedScenario& earlier) const;
    /// Filled by whoever runs it.
    OriginCache& origins() const;
    const std::shared_ptr<ResourceNames>& resourceNames() const;

    /// Whether both are handles to the same value.
    bool operator==(const LoadedScenario&) const = default;

private:
    struct Data;

    explicit LoadedScenario(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

    std::shared_ptr<const Data> data_;
};

} // namespace tensorstep
