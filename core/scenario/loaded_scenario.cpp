#include "core/scenario/loaded_scenario.h"

#include "core/base/text.h"
#include "core/runtime/constants.h"
#include "core/scenario/feeds.h"

namespace tensorstep {

struct LoadedScenario::Data {
    using ItemPtr = std::shared_ptr<const LoadedInvocation>;

    /// Takes over from `earlier`, if given, what has not changed.
    Data(Scenario described, Engine loaded, ImageDecoder pictures, const Data* earlier, Reload reload,
         const CancelFlag& cancel)
        : scenario(std::move(described)),
          engine(std::move(loaded)),
          decoder(std::move(pictures)),
          resourceNames(earlier != nullptr ? earlier->resourceNames : std::make_shared<ResourceNames>()),
          origins(scenario.engine.memoryBudget / 2)
    {
        const bool sameInputs =
            earlier != nullptr && reload != Reload::Inputs && earlier->scenario.engine.seed == scenario.engine.seed;
        loadItems(sameInputs ? earlier->items : std::vector<ItemPtr>(), cancel);
        findFedOutputs();
        applyEdits(earlier);
    }

    void loadItems(const std::vector<ItemPtr>& reusable, const CancelFlag& cancel)
    {
        require(!scenario.invocations.empty(), "there is nothing to invoke");
        for (const Invocation& invocation : scenario.invocations) {
            const size_t place = items.size();
            if (place < reusable.size() && reusable[place]->invocation() == invocation) {
                items.push_back(reusable[place]);
            } else if (place > 0 && items.back()->invocation() == invocation) {
                items.push_back(ItemPtr(items.back()));
            } else {
                items.push_back(
                    std::make_shared<const LoadedInvocation>(scenario.model, invocation, engine, decoder, cancel));
            }
            starts.push_back(checkedSum(starts.back(), items.back()->count()));
        }
    }

    void findFedOutputs()
    {
        std::set<int> subgraphs;
        std::map<std::pair<TensorId, std::string>, const InputSource*> feeds;
        for (const Invocation& invocation : scenario.invocations) {
            subgraphs.insert(invocation.subgraph);
            for (const auto& [tensor, source] : invocation.inputs) {
                if (source.takesOutput()) {
                    feeds[{{invocation.subgraph, tensor}, source.key}] = &source;
                }
            }
        }
        const Model& model = *scenario.model;
        for (const auto& [feed, source] : feeds) {
            const std::optional<Shape>& shape = source->shape;
            const auto& [input, key] = feed;
            bool known = false;
            for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
                const std::optional<int> tensor = findOutput(model, subgraph, key);
                known = known || tensor;
                if (!tensor || !subgraphs.contains(subgraph)) {
                    continue;
                }
                // The shape of a resizable output shows only when it runs.
                const TensorInfo& output = model.at(TensorId{subgraph, *tensor});
                const Shape& wanted = shape ? *shape : model.at(input).shape;
                const bool resizable =
                    std::ranges::count(output.shapeSignature, -1) > 0 || output.shape.empty() || shape;
                if (source->kind == InputSource::Kind::Feed) {
                    requireFeedFits(model, {subgraph, *tensor}, resizable ? wanted : output.shape, input, wanted);
                }
                if (const std::pair fed(key, *tensor); std::ranges::count(fedOutputs[subgraph], fed) == 0) {
                    fedOutputs[subgraph].push_back(fed);
                }
            }
            require(known, "{} is to be fed from {}, but no output has that name",
                    describe(input.tensor, model.at(input)), quotedName(key));
        }
    }

    /// Each edited constant is copied once, however many edits it has.
    void applyEdits(const Data* earlier)
    {
        const Model& model = *scenario.model;
        std::map<TensorId, Edit> merged;
        for (const Edit& edit : scenario.edits) {
            require(model.contains(edit.tensor), "subgraph {} has no tensor {} to edit", edit.tensor.subgraph,
                    edit.tensor.tensor);
            const TensorInfo& info = model.at(edit.tensor);
            if (edit.value && edit.value.type() != info.type) {
                fail("{} holds {}, but the value for it is {}", describe(edit.tensor.tensor, info), info.type,
                     edit.value.type());
            }
            if (!edit.write) {
                Edit& all = edit.value ? merged[edit.tensor] = edit : merged[edit.tensor];
                all.patches.insert(all.patches.end(), edit.patches.begin(), edit.patches.end());
            }
        }
        const std::vector<Edit> changed =
            earlier != nullptr ? changedEdits(earlier->scenario.edits, scenario.edits) : scenario.edits;
        for (const auto& [id, all] : merged) {
            if (std::ranges::count(changed, id, &Edit::tensor) == 0) {
                lasting[id] = earlier->lasting.at(id);
            } else {
                require(all.value || model.at(id).isConstant(), "{} has no value to change",
                        describe(id.tensor, model.at(id)));
                lasting[id] = patched(all.value ? all.value : constantValue(model, id), all.patches);
            }
        }
    }

    Scenario scenario;
    Engine engine;
    ImageDecoder decoder;
    std::shared_ptr<ResourceNames> resourceNames;
    mutable OriginCache origins;
    std::vector<ItemPtr> items;
    /// The first invocation of each item, and then their count.
    std::vector<int64_t> starts{0};
    std::map<int, std::vector<std::pair<std::string, int>>> fedOutputs;
    /// The values of the edits that are not of one write.
    std::map<TensorId, Tensor> lasting;
};

LoadedScenario::LoadedScenario(const Scenario& scenario, ImageDecoder decoder)
    : LoadedScenario(scenario, Engine(scenario.engine), std::move(decoder))
{}

LoadedScenario::LoadedScenario(Scenario scenario, const Engine& engine, ImageDecoder decoder, const CancelFlag& cancel)
{
    Engine own = engine.with(scenario.engine, cancel);
    data_ = std::make_shared<const Data>(std::move(scenario), std::move(own), std::move(decoder), nullptr,
                                         Reload::Nothing, cancel);
}

LoadedScenario LoadedScenario::with(Scenario changed, Reload reload, const CancelFlag& cancel) const
{
    if (changed.model != model()) {
        return {std::move(changed), engine(), decoder(), cancel};
    }
    if (reload == Reload::Nothing && changed == scenario()) {
        return *this;
    }
    Engine next = reload == Reload::Plugins ? Engine(changed.engine, cancel) : engine().with(changed.engine, cancel);
    LoadedScenario loaded(
        std::make_shared<const Data>(std::move(changed), std::move(next), decoder(), data_.get(), reload, cancel));
    loaded.origins().addFrom(origins(),
                             loaded.firstDifferenceFrom(*this).value_or(Moment{loaded.invocationCount()}).invocation);
    return loaded;
}

const Scenario& LoadedScenario::scenario() const
{
    return data_->scenario;
}

const Engine& LoadedScenario::engine() const
{
    return data_->engine;
}

const ImageDecoder& LoadedScenario::decoder() const
{
    return data_->decoder;
}

int64_t LoadedScenario::invocationCount() const
{
    return data_->starts.back();
}

size_t LoadedScenario::itemOf(int64_t invocation) const
{
    return std::ranges::upper_bound(data_->starts, std::min(invocation, invocationCount() - 1)) -
           data_->starts.begin() - 1;
}

int64_t LoadedScenario::firstOf(size_t item) const
{
    return data_->starts[item];
}

const LoadedInvocation& LoadedScenario::loadedItem(size_t item) const
{
    return *data_->items[item];
}

InputsPtr LoadedScenario::inputsOf(const Origin& origin) const
{
    const std::vector<Invocation>& items = scenario().invocations;
    const size_t item = itemOf(origin.invocation);
    // Positions go on counting through items that were added by invoking again.
    size_t first = item;
    while (first > 0 && items[item].has(InputSource::Kind::Positions) &&
           items[first - 1].subgraph == items[item].subgraph && items[first - 1].inputs == items[item].inputs) {
        --first;
    }
    return loadedItem(item).inputs(origin.invocation - firstOf(first), origin);
}

std::vector<std::string> LoadedScenario::notices() const
{
    std::vector<std::string> all;
    std::set<std::string> seen;
    for (const Data::ItemPtr& item : data_->items) {
        const InputsPtr inputs = item->inputs(0, {});
        std::ranges::copy_if(inputs->notices, std::back_inserter(all),
                             [&](const std::string& notice) { return seen.insert(notice).second; });
    }
    return all;
}

std::span<const std::pair<std::string, int>> LoadedScenario::fedOutputs(int subgraph) const
{
    const auto found = data_->fedOutputs.find(subgraph);
    return found != data_->fedOutputs.end() ? found->second : std::span<const std::pair<std::string, int>>();
}

std::vector<Override> LoadedScenario::overridesIn(int64_t invocation) const
{
    std::vector<Override> overrides;
    overrides.reserve(data_->lasting.size());
    for (const auto& [id, value] : data_->lasting) {
        overrides.push_back({id, value});
    }
    for (const Edit& edit : scenario().edits) {
        if (edit.write && edit.write->invocation == invocation) {
            overrides.push_back({edit.tensor, edit.value, edit.write->step, edit.patches});
        }
    }
    return overrides;
}

Tensor LoadedScenario::editedConstant(TensorId id) const
{
    const auto found = data_->lasting.find(id);
    return found != data_->lasting.end() && model()->at(id).isConstant() ? found->second : Tensor();
}

std::optional<Moment> LoadedScenario::firstDifferenceFrom(const LoadedScenario& earlier) const
{
    const Data& now = *data_;
    const Data& then = *earlier.data_;
    std::vector<Moment> differences;
    if (now.engine != then.engine || now.scenario.model != then.scenario.model || now.fedOutputs != then.fedOutputs) {
        differences.emplace_back();
    }
    if (const auto [item, old] = std::ranges::mismatch(now.items, then.items); old != then.items.end()) {
        differences.push_back({now.starts[item - now.items.begin()]});
    }
    std::vector<int64_t> resets;
    std::ranges::set_symmetric_difference(now.scenario.resets, then.scenario.resets, std::back_inserter(resets));
    if (!resets.empty()) {
        differences.push_back({resets.front()});
    }
    for (const Edit& edit : changedEdits(then.scenario.edits, now.scenario.edits)) {
        differences.push_back(edit.write.value_or(Moment()));
    }
    return differences.empty() ? std::nullopt : std::optional(std::ranges::min(differences));
}

OriginCache& LoadedScenario::origins() const
{
    return data_->origins;
}

const std::shared_ptr<ResourceNames>& LoadedScenario::resourceNames() const
{
    return data_->resourceNames;
}

} // namespace tensorstep
