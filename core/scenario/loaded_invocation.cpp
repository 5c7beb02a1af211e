#include "core/scenario/loaded_invocation.h"

#include "core/base/list_text.h"
#include "core/io/data_file.h"
#include "core/model/open_model.h"
#include "core/runtime/real_values.h"
#include "core/scenario/feeds.h"
#include "core/scenario/player.h"
#include "core/scenario/tensor_stack.h"
#include "core/scenario/token_inputs.h"

#include <utility>

namespace tensorstep {
namespace {

/// The front end's first output that is no state, for each frame of the source's file, as real values.
Tensor frontEndRows(InputSource source, const Engine& engine, const ImageDecoder& decoder, const CancelFlag& cancel)
{
    const ModelPtr model = openModel(std::exchange(source.frontEnd, {}));
    source.hop = source.frontEndHop;
    source.shape.reset();
    return naming("the front end " + model->path.string(), [&] {
        const InputSources streamed{{streamedInputFor(*model, 0, source.path, {}), source}};
        std::vector<int> outputs = model->subgraphs[0].outputs;
        for (const LikelyFeed& feed : likelyFeeds(*model, 0, streamed)) {
            std::erase(outputs, feed.output);
        }
        require(!outputs.empty(), "it has no output");
        const Scenario scenario{model, engine.options(), {{0, withLikelyFeeds(*model, 0, streamed)}}};
        require(!scenario.hasRandomInput(), "it has inputs besides the stream and its state");
        Player player(LoadedScenario(scenario, engine, decoder, cancel));
        const TensorId output{0, outputs[0]};
        TensorStack rows;
        const auto keep = [&] {
            const Tensor value = player.interpreter().value(output);
            require(static_cast<bool>(value), "nothing writes its output");
            rows.add(RealMapping(*model, output, value.shape()).dequantize(value));
        };
        if (const std::optional<Fault> fault = player.play({.finished = keep}, cancel)) {
            throw Error(fault->message);
        }
        return rows.stacked();
    });
}

std::string stateNotice(const Model& model, int subgraph, const std::vector<LikelyFeed>& feeds)
{
    constexpr size_t kMostNamed = 4;
    const std::string pairs = shortListText(feeds, kMostNamed, [&](const LikelyFeed& feed) {
        return fmt::format("{} from the output {}", describe(feed.input, model.at(TensorId{subgraph, feed.input})),
                           quotedName(feedKeyOf(model, {subgraph, feed.output})));
    });
    return fmt::format("what looks like state is random: {}; feed it back (--feed auto), which starts it at zero",
                       pairs);
}

} // namespace

LoadedInvocation::LoadedInvocation(ModelPtr model, Invocation invocation, const Engine& engine, ImageDecoder decoder,
                                   const CancelFlag& cancel)
    : model_(std::move(model)),
      invocation_(std::move(invocation)),
      seed_(engine.options().seed),
      decoder_(std::move(decoder))
{
    require(invocation_.subgraph >= 0 && invocation_.subgraph < std::ssize(model_->subgraphs),
            "there is no subgraph {}: the model has {}", invocation_.subgraph, model_->subgraphs.size());
    const std::vector<int>& inputs = model_->subgraphs[invocation_.subgraph].inputs;
    for (size_t position = 0; position < inputs.size(); ++position) {
        const auto found = invocation_.inputs.find(inputs[position]);
        if (found == invocation_.inputs.end() || !found->second.varies()) {
            continue;
        }
        const InputSource& source = found->second;
        const TensorId id{invocation_.subgraph, inputs[position]};
        if (source.kind == InputSource::Kind::Feed) {
            feeds_.push_back(position);
            continue;
        }
        if (source.followsTokens()) {
            tokenInputs_.push_back(position);
            continue;
        }
        const Stream& stream =
            streams_
                .emplace(position, source.frontEnd.empty()
                                       ? Stream(model_, id, source, decoder_)
                                       : Stream(model_, id, source, frontEndRows(source, engine, decoder_, cancel)))
                .first->second;
        const auto& [firstPosition, first] = *streams_.begin();
        const int firstTensor = inputs[firstPosition];
        require(stream.frameCount() == first.frameCount(), "{} has {} from {}, but {} has {} from {}",
                describe(firstTensor, model_->at(TensorId{id.subgraph, firstTensor})),
                countOf(first.frameCount(), "frame"), invocation_.inputs.at(firstTensor).path,
                describe(id.tensor, model_->at(id)), formatCount(stream.frameCount()), source.path);
        frames_ = stream.frameCount();
    }
    count_ = checkedProduct(frames_, std::max<int64_t>(invocation_.repeat, 1));
}

InputsPtr LoadedInvocation::fixedInputs() const
{
    const std::scoped_lock lock(mutex_);
    if (!fixed_) {
        const int subgraph = invocation_.subgraph;
        PreparedInputs inputs = prepareInputs(*model_, subgraph, invocation_.inputs, seed_, decoder_);
        for (const auto& [position, stream] : streams_) {
            const int tensor = model_->subgraphs[subgraph].inputs[position];
            for (const auto& notices : {stream.notices(), stream.frame(0).notices}) {
                for (const std::string& notice : notices) {
                    inputs.notices.push_back(describe(tensor, model_->at(TensorId{subgraph, tensor})) + ": " + notice);
                }
            }
        }
        for (const size_t position : feeds_) {
            const int tensor = model_->subgraphs[subgraph].inputs[position];
            inputs.notices.push_back(fmt::format("{} is fed from the output {}, and starts at zero",
                                                 describe(tensor, model_->at(TensorId{subgraph, tensor})),
                                                 quotedName(invocation_.inputs.at(tensor).key)));
            if (constexpr size_t kMostNamed = 4; feeds_.size() > kMostNamed) {
                inputs.notices.back() +=
                    fmt::format("; {} are fed likewise", countOf(std::ssize(feeds_) - 1, "more input"));
                break;
            }
        }
        if (const std::vector<LikelyFeed> feeds = likelyFeeds(*model_, subgraph, invocation_.inputs); !feeds.empty()) {
            inputs.notices.push_back(stateNotice(*model_, subgraph, feeds));
        }
        fixed_ = std::make_shared<const PreparedInputs>(std::move(inputs));
    }
    return fixed_;
}

InputsPtr LoadedInvocation::inputs(int64_t index, const Origin& origin) const
{
    if (streams_.empty() && feeds_.empty() && tokenInputs_.empty()) {
        return fixedInputs();
    }
    auto inputs = std::make_shared<PreparedInputs>(*fixedInputs());
    for (const auto& [position, stream] : streams_) {
        inputs->set(position, stream.frame(index % frames_));
    }
    for (const size_t position : feeds_) {
        const TensorId id{invocation_.subgraph, model_->subgraphs[invocation_.subgraph].inputs[position]};
        if (const auto fed = origin.fed.find(invocation_.inputs.at(id.tensor).key); fed != origin.fed.end()) {
            inputs->set(position, fedInput(*model_, fed->second, id, inputs->values[position].shape()));
        }
    }
    for (const size_t position : tokenInputs_) {
        const TensorId id{invocation_.subgraph, model_->subgraphs[invocation_.subgraph].inputs[position]};
        inputs->set(position, tokenInput(*model_, id, inputs->values[position].shape(),
                                         invocation_.inputs.at(id.tensor), index, origin));
    }
    return inputs;
}

} // namespace tensorstep
