// Commands that change the scenario: its invocations, its engine and its edits.

#include "ui/framework/session/session_private.h"

#include "core/base/list_text.h"
#include "core/io/data_file.h"
#include "core/io/file_kind.h"
#include "core/runtime/real_values.h"
#include "core/scenario/feeds.h"
#include "ui/framework/media/image_decoder.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"

#include <QFileInfo>

namespace tensorstep::ui {
namespace {

/// The first invocation of the item with this subgraph that comes next, or else of the last one before.
std::optional<int64_t> invocationOf(const LoadedScenario& loaded, int subgraph, int64_t after)
{
    std::optional<int64_t> found;
    const std::vector<Invocation>& items = loaded.scenario().invocations;
    for (size_t item = 0; item < items.size() && found.value_or(after) <= after; ++item) {
        found = items[item].subgraph == subgraph ? loaded.firstOf(item) : found;
    }
    return found;
}

/// Whether a recording makes several frames of an input that cannot grow to take it whole.
bool holdsFrames(const ModelPtr& model, TensorId id, const InputSource& source)
{
    try {
        return std::ranges::count(model->at(id).shapeSignature, -1) == 0 &&
               Stream(model, id, source, ImageDecoder()).frameCount() > 1;
    } catch (const Error&) {
        return false;
    }
}

/// The sources with a file or folder that the user has dropped. It keeps the settings of the one that it replaces, and
/// a new stream gets its state fed back.
std::pair<int, InputSources> withDroppedFile(const ModelPtr& model, const Invocation& invocation, const Path& path)
{
    using Kind = InputSource::Kind;
    const bool isFolder = QFileInfo(path).isDir();
    const FileKind kind = isFolder ? FileKind::Raw : naming(path, [&] { return fileKindOf(path); });
    InputSources sources = invocation.inputs;
    if (kind != FileKind::Image && kind != FileKind::Npz && !model->subgraphs[invocation.subgraph].inputs.empty()) {
        const auto streamed =
            std::ranges::find(sources, Kind::Stream, [](const auto& input) { return input.second.kind; });
        const int tensor =
            streamed != sources.end() ? streamed->first : streamedInputFor(*model, invocation.subgraph, path, {});
        InputSource source = sources.contains(tensor) ? sources[tensor] : InputSource();
        source.kind = Kind::Stream;
        source.path = path;
        source.key.clear();
        if (isFolder || streamed != sources.end() || holdsFrames(model, {invocation.subgraph, tensor}, source)) {
            sources[tensor] = source;
            return {tensor,
                    streamed != sources.end() ? sources : withLikelyFeeds(*model, invocation.subgraph, sources)};
        }
    }
    const InputSources assigned = assignFile(*model, invocation.subgraph, path);
    for (auto [tensor, source] : assigned) {
        source.image = sources[tensor].image;
        source.pcm16 = sources[tensor].pcm16;
        source.sampleRate = sources[tensor].sampleRate;
        sources[tensor] = source;
    }
    return {assigned.empty() ? -1 : assigned.begin()->first, sources};
}

} // namespace

void Session::changeScenario(std::function<void(Scenario&)> change)
{
    private_->interruptRuns();
    private_->post(Private::Kind::Change, [change = std::move(change)](const Private::Context& context) {
        Scenario scenario = context.debugger().scenario();
        change(scenario);
        context.debugger().change(std::move(scenario), {}, context.cancel);
    });
}

void Session::restoreScenario(const Scenario& stored, std::map<int, InputSources> spareInputs,
                              std::function<void(const Scenario&)> taken)
{
    private_->sources = std::move(spareInputs);
    private_->post(Private::Kind::Change, [this, stored, taken = std::move(taken)](const Private::Context& context) {
        Debugger& debugger = context.debugger();
        Scenario scenario = stored;
        scenario.engine = debugger.scenario().engine;
        try {
            debugger.change(scenario, {}, context.cancel);
        } catch (const Error& error) {
            context.tell([this, message = toMessage(error.what())] { emit failed(message); });
            scenario.invocations = {{scenario.invocations.front().subgraph}};
            std::erase_if(scenario.edits, [](const Edit& edit) { return edit.write.has_value(); });
            debugger.change(scenario, {}, context.cancel);
        }
        context.tell([taken, result = debugger.scenario()] { taken(result); });
    });
}

void Session::setEntry(int subgraph)
{
    if (!model() || subgraph < 0 || subgraph >= std::ssize(model()->subgraphs)) {
        return;
    }
    private_->interruptRuns();
    private_->post(
        Private::Kind::Move, [chosen = Invocation{subgraph, inputSources(subgraph)}](const Private::Context& context) {
            Debugger& debugger = context.debugger();
            const SnapshotPtr now = debugger.snapshot();
            const std::optional<int64_t> listed = invocationOf(debugger.loaded(), chosen.subgraph, now->invocation);
            if (now->entry == chosen.subgraph) {
                return;
            }
            if (listed && (debugger.scenario().isSequence() || *listed > now->invocation)) {
                debugger.goTo({*listed}, context.cancel);
            } else if (debugger.stop().reason == StopReason::Finished && !now->hasNextInvocation()) {
                debugger.invokeNext(chosen, context.cancel);
            } else {
                debugger.setInvocation(chosen, context.cancel);
            }
        });
}

void Session::setInputSources(int subgraph, const InputSources& sources)
{
    private_->interruptRuns();
    private_->post(Private::Kind::Change, [this, subgraph, sources](const Private::Context& context) {
        if (const Invocation& now = context.invocation(); subgraph == now.subgraph) {
            context.debugger().setInvocation({subgraph, sources, now.repeat}, context.cancel);
        } else {
            context.tell([this, subgraph, sources] { private_->sources[subgraph] = sources; });
        }
    });
}

void Session::useInputFile(const QString& path)
{
    private_->interruptRuns();
    const Path file = QFileInfo(path).filesystemAbsoluteFilePath();
    private_->post(Private::Kind::Change, [this, file](const Private::Context& context) {
        Invocation invocation = context.invocation();
        int tensor = 0;
        std::tie(tensor, invocation.inputs) = withDroppedFile(context.debugger().loaded().model(), invocation, file);
        context.debugger().setInvocation(invocation, context.cancel);
        context.publishSnapshot(false);
        context.tell([this, first = TensorId{invocation.subgraph, tensor}] { selection().selectTensor(first); });
        if (const InputsPtr inputs = context.target.snapshot->inputs; inputs && !inputs->notices.empty()) {
            context.tell([this, inputs] { emit noticed(toMessage(listText(inputs->notices, std::identity(), "\n"))); });
        }
    });
}

void Session::setEngine(const EngineOptions& options, bool reloadsPlugins)
{
    private_->interruptRuns();
    private_->postRaw(Private::Kind::Change, [this, options, reloadsPlugins](const Private::Context& context) {
        Worker::Target& target = context.target;
        std::shared_ptr<const SupportTable> table;
        if (target.debugger) {
            Scenario scenario = target.debugger->scenario();
            scenario.engine = options;
            target.debugger->change(std::move(scenario),
                                    reloadsPlugins ? LoadedScenario::Reload::Plugins : LoadedScenario::Reload::Nothing,
                                    context.cancel);
            target.engine = target.debugger->loaded().engine();
            table = std::make_shared<const SupportTable>(target.debugger->supportTable());
            context.publishSnapshot(false);
        } else {
            target.engine =
                reloadsPlugins ? Engine(options, context.cancel) : target.engine.with(options, context.cancel);
        }
        context.tell([this, taken = target.engine.options(), table] {
            private_->engine = taken;
            private_->support = table;
            emit engineChanged();
        });
    });
}

void Session::edit(TensorId id, const Tensor& value)
{
    edit(id, [value] { return value; });
}

void Session::edit(TensorId id, std::function<Tensor()> makeValue)
{
    private_->interruptRuns();
    private_->undoneEdits.clear();
    private_->post(Private::Kind::Change, [id, makeValue = std::move(makeValue)](const Private::Context& context) {
        context.debugger().edit({id, makeValue()}, context.cancel);
    });
}

void Session::editElement(TensorId id, int64_t element, const Tensor& scalar)
{
    private_->interruptRuns();
    private_->undoneEdits.clear();
    private_->post(Private::Kind::Change, [id, element, scalar](const Private::Context& context) {
        const Tensor current = context.debugger().value(id, context.cancel);
        require(static_cast<bool>(current), "{} has no value to change",
                describe(id.tensor, context.debugger().model().at(id)));
        // An edit holds a stored number, so that it means the same under all numerics.
        const Model& model = context.debugger().model();
        const RealMapping mapping(model, id, current.shape());
        const Quantization own{{static_cast<float>(mapping.scaleAt(element))}, {mapping.zeroPointAt(element)}};
        const Tensor stored = storedForm({.type = model.at(id).type, .quantization = own}, scalar);
        context.debugger().edit(elementEdit(id, storedForm(model.at(id), current), element, stored), context.cancel);
    });
}

void Session::editFromFile(TensorId id, const QString& path)
{
    edit(id, [this, model = model(), id, file = toPath(path)] {
        const PreparedInput read = readTensorValue(*model, id, file, imageDecoder());
        if (!read.notices.empty()) {
            const std::string text =
                describe(id.tensor, model->at(id)) + ": " + listText(read.notices, std::identity(), "; ");
            QMetaObject::invokeMethod(this, [this, text] { reportNotice(toMessage(text)); }, Qt::QueuedConnection);
        }
        return read.value;
    });
}

} // namespace tensorstep::ui
