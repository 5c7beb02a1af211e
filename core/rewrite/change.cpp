#include "core/rewrite/change.h"

#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/rewrite/cut.h"
#include "core/rewrite/in_float.h"
#include "core/rewrite/input_shapes.h"
#include "core/rewrite/requantize.h"
#include "core/runtime/elements.h"
#include "core/targets/litert/litert.h"

namespace tensorstep {
namespace {

constexpr size_t kMostNamed = 6;

class ChangeApplier {
public:
    ChangeApplier(Draft& draft, const CancelFlag& cancel) : draft_(draft), model_(draft.model()), cancel_(cancel) {}

    std::string operator()(const change::Values& change)
    {
        const std::string name = nameOf(change.tensor);
        const TensorInfo& info = model_.at(change.tensor);
        require(info.isConstant(), "{} is not a constant, so a file has no place for its values", name);
        require(change.values.count() == info.shape.count(), "{} has the shape {}, but the values for it have {}", name,
                info.shape, change.values.shape());
        const Tensor before =
            info.missingData.empty() && isNumeric(info.type) ? draft_.stored(change.tensor) : Tensor();
        int64_t clipped = 0;
        if (change.values.type() == info.type) {
            draft_.setStored(change.tensor, change.values.reshaped(info.shape));
        } else {
            clipped = setRealValues(draft_, change.tensor, change.values);
        }
        int64_t differing = info.shape.count();
        const Tensor after = draft_.stored(change.tensor);
        for (int64_t i = 0; before && i < after.count(); ++i) {
            differing -= numberAt(before, i) == numberAt(after, i) ? 1 : 0;
        }
        return fmt::format("{} has {}{}", name, countOf(differing, "new value"), clippedText(clipped));
    }

    std::string operator()(const change::Scales& change)
    {
        const std::string name = nameOf(change.tensor);
        require(model_.at(change.tensor).quantization.isAffine() && isInteger(model_.at(change.tensor).type),
                "{} is not quantized with a scale and a zero point", name);
        std::vector<int> others = tensorsSharingScale(model_, change.tensor);
        Requantized total;
        for (const int tensor : others) {
            const Requantized done =
                requantize(draft_, {change.tensor.subgraph, tensor}, {change.scales, change.zeroPoints, change.axis});
            total = {total.biases + done.biases, total.clipped + done.clipped};
        }
        std::erase(others, change.tensor.tensor);
        std::string text =
            change.scales.size() == 1
                ? fmt::format("{} has the scale {} and the zero point {}", name, change.scales[0], change.zeroPoints[0])
                : fmt::format("{} has {} scales along axis {}", name, change.scales.size(), change.axis);
        if (!others.empty()) {
            text += fmt::format(", shared with {}", numbered("tensor", others));
        }
        if (total.biases > 0) {
            text += total.biases == 1 ? "; 1 bias follows" : fmt::format("; {} biases follow", total.biases);
        }
        return text + clippedText(total.clipped);
    }

    std::string operator()(const change::InFloat& change)
    {
        std::set<NodeId> present;
        std::map<NodeId, NodeId> origins;
        for (const NodeId id : change.nodes) {
            require(draft_.source()->contains(id), "subgraph {} has no node {}", id.subgraph, id.node);
        }
        for (NodeId id; id.subgraph < std::ssize(model_.subgraphs); ++id.subgraph) {
            for (id.node = 0; model_.contains(id); ++id.node) {
                if (const std::optional<NodeId> origin = draft_.originOf(id);
                    origin && change.nodes.contains(*origin)) {
                    present.insert(id);
                    origins[id] = *origin;
                }
            }
        }
        const FloatedNodes done = computeInFloat(draft_, present);
        const auto original = [&](NodeId id) { return describe(id, draft_.source()->codeOf(id)); };
        const std::string left = shortListText(done.left, kMostNamed, [&](NodeId id) { return original(origins[id]); });
        const std::string all =
            shortListText(std::vector(change.nodes.begin(), change.nodes.end()), kMostNamed, original);
        require(done.converted > 0 || left.empty(), "there is no float form of {}", left);
        require(done.converted > 0, "nothing is computed with quantized values in {}", all);
        return fmt::format("{} in float32: {}{}", countOf(done.converted, "node"), all,
                           left.empty() ? "" : "; there is no float form of " + left);
    }

    std::string operator()(const change::Outputs& change)
    {
        requireEntry(change.subgraph);
        const Subgraph& graph = model_.subgraphs[change.subgraph];
        const Links links(graph);
        std::set<int> present(graph.outputs.begin(), graph.outputs.end());
        std::vector<int> added;
        for (const int tensor : change.tensors.empty() ? computedFromInputs(change.subgraph) : change.tensors) {
            const std::string name = nameOf({change.subgraph, tensor});
            require(links.producer(tensor) >= 0, "no node computes {}, so it cannot be an output", name);
            require(canBeOutput(graph.tensors[tensor]), "{} holds a {}, which cannot be an output", name,
                    graph.tensors[tensor].type);
            if (present.insert(tensor).second) {
                added.push_back(tensor);
            }
        }
        for (Signature& signature : draft_.signatures()) {
            if (signature.subgraph == change.subgraph) {
                addPorts(signature, added);
            }
        }
        std::ranges::copy(added, std::back_inserter(draft_.outputs(change.subgraph)));
        if (added.empty()) {
            return "no output is added: all of those are outputs already";
        }
        return added.size() == 1 ? nameOf({change.subgraph, added[0]}) + " is an output"
                                 : fmt::format("{} more outputs: {}", added.size(), numbered("tensor", added));
    }

    std::string operator()(const change::InputShapes& change)
    {
        requireEntry(change.subgraph);
        std::string text = listText(change.shapes, [&](const auto& input) {
            return fmt::format("{} has the fixed shape {}", nameOf({change.subgraph, input.first}), input.second);
        });
        if (const std::optional<NodeId> stop = fixInputShapes(draft_, change.subgraph, change.shapes, cancel_)) {
            text += fmt::format("; from {} on, which cannot run here, the stored shapes are the old ones, which LiteRT "
                                "corrects and TFLite Micro does not",
                                describe(draft_.originOf(*stop).value_or(*stop), model_.codeOf(*stop)));
        }
        return text;
    }

private:
    std::string nameOf(TensorId id) const
    {
        require(model_.contains(id), "subgraph {} has no tensor {}", id.subgraph, id.tensor);
        return describe(id.tensor, model_.at(id)) +
               (id.subgraph > 0 ? fmt::format(" of subgraph {}", id.subgraph) : "");
    }

    static std::string numbered(std::string_view noun, const std::vector<int>& indices)
    {
        return fmt::format("{}{} {}", noun, indices.size() > 1 ? "s" : "",
                           shortListText(indices, kMostNamed, [](int index) { return std::to_string(index); }));
    }

    static std::string clippedText(int64_t count)
    {
        return count > 0 ? fmt::format("; {} did not fit and had to be clipped", countOf(count, "value")) : "";
    }

    static bool canBeOutput(const TensorInfo& info)
    {
        return info.type != DataType::Resource && info.type != DataType::Variant;
    }

    std::vector<int> computedFromInputs(int subgraph) const
    {
        std::vector<int> tensors;
        for (NodeId id{subgraph, 0}; model_.contains(id); ++id.node) {
            std::ranges::copy_if(model_.at(id).outputs, std::back_inserter(tensors), [&](int tensor) {
                return tensor >= 0 && !unpacksWeights(model_, id) && canBeOutput(model_.at(TensorId{subgraph, tensor}));
            });
        }
        return tensors;
    }

    static void addPorts(Signature& signature, const std::vector<int>& tensors)
    {
        std::set<std::string> taken;
        for (const Signature::Port& port : signature.outputs) {
            taken.insert(port.name);
        }
        for (const int tensor : tensors) {
            std::string name = fmt::format("t{}", tensor);
            while (taken.contains(name)) {
                name += '_';
            }
            signature.outputs.push_back({name, tensor});
        }
    }

    /// A node that calls a subgraph relies on its ports.
    void requireEntry(int subgraph) const
    {
        require(subgraph >= 0 && subgraph < std::ssize(model_.subgraphs), "there is no subgraph {}", subgraph);
        for (NodeId id; id.subgraph < std::ssize(model_.subgraphs); ++id.subgraph) {
            for (id.node = 0; model_.contains(id); ++id.node) {
                if (std::ranges::count(calledSubgraphs(model_, model_.at(id)), subgraph) > 0) {
                    fail("the inputs and outputs of subgraph {} must stay as they are, because {} calls it", subgraph,
                         describe(id, model_.codeOf(id)));
                }
            }
        }
    }

    Draft& draft_;
    const Model& model_;
    const CancelFlag& cancel_;
};

} // namespace

std::string applyChange(Draft& draft, const ModelChange& change, const CancelFlag& cancel)
{
    cancel.throwIfRequested();
    return std::visit(ChangeApplier(draft, cancel), change);
}

void requireNoNewRefusal(const Draft& draft)
{
    const Model& model = draft.model();
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        const targets::GraphFacts now(model, subgraph);
        const targets::GraphFacts before(*draft.source(), draft.originOfSubgraph(subgraph));
        for (NodeId id{subgraph, 0}; model.contains(id); ++id.node) {
            const std::optional<Refusal> refusal = targets::liteRtRefusalOf({now, id.node}, kNewestRelease);
            const std::optional<NodeId> origin = draft.originOf(id);
            if (refusal && (!origin || !targets::liteRtRefusalOf({before, origin->node}, kNewestRelease))) {
                fail("the change would break {}. {}", describe(origin.value_or(id), model.codeOf(id)), refusal->reason);
            }
        }
    }
}

std::vector<std::string> applyChanges(Draft& draft, const std::vector<ModelChange>& changes, const CancelFlag& cancel)
{
    std::vector<std::string> done;
    done.reserve(changes.size());
    for (const ModelChange& change : changes) {
        done.push_back(applyChange(draft, change, cancel));
    }
    requireNoNewRefusal(draft);
    return done;
}

} // namespace tensorstep
