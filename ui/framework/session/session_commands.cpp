// Commands: each is queued on the UI thread, carried out on the worker's, and answered with a snapshot.

#include "ui/framework/session/session_private.h"

#include "core/base/list_text.h"
#include "ui/framework/media/image_decoder.h"
#include "ui/framework/widgets/text.h"

#include <QFileInfo>

namespace tensorstep::ui {
namespace {

constexpr auto kSlice = std::chrono::milliseconds(33);

} // namespace

void Session::Private::Context::tell(std::function<void()> update) const
{
    QMetaObject::invokeMethod(session.owner, std::move(update), Qt::QueuedConnection);
}

void Session::Private::Context::publishSnapshot(bool stopped) const
{
    target.snapshot = debugger().snapshot();
    tell([&self = session, stopped, snapshot = target.snapshot, inputs = target.inputs, entry = target.entry] {
        self.snapshot = snapshot;
        if (inputs != self.inputs || entry != self.entry) {
            self.inputs = inputs;
            self.entry = entry;
            emit self.owner->inputsChanged();
        }
        emit self.owner->snapshotChanged();
        if (stopped) {
            if (self.follows) {
                self.followStop();
            }
            emit self.owner->stopped();
        }
    });
}

void Session::Private::Context::makeInputs(int subgraph, const InputSources& sources) const
{
    target.inputs = std::make_shared<const PreparedInputs>(
        prepareInputs(*target.model, subgraph, sources, target.engine.seed, imageDecoder()));
    target.entry = subgraph;
    target.sources[subgraph] = sources;
}

void Session::Private::Context::ensureBegun() const
{
    if (!debugger().hasBegun()) {
        makeInputs(target.entry, InputSources(target.sources[target.entry]));
        debugger().begin(target.entry, target.inputs->values);
    }
}

void Session::Private::Context::runToStop(const Goal& goal) const
{
    ensureBegun();
    debugger().startRun(goal);
    debugger().proceed(kSlice, cancel);
    while (debugger().stop().reason == StopReason::Running) {
        publishSnapshot(false);
        session.worker->serveRequests();
        debugger().proceed(kSlice, cancel);
    }
}

void Session::Private::postRaw(Kind kind, Command command)
{
    const int runs = kind == Kind::Run ? 1 : 0;
    ++pendingCommands;
    pendingRuns += runs;
    worker->command([this, runs, cancel = interrupt, command = std::move(command)](Worker::Target& target) {
        const Context context{target, *cancel, *this};
        try {
            command(context);
        } catch (const std::exception& error) {
            context.tell([this, message = toMessage(error.what())] { emit owner->failed(message); });
        }
        context.tell([this, runs] {
            --pendingCommands;
            pendingRuns -= runs;
            emit owner->busyChanged();
        });
    });
    emit owner->busyChanged();
}

void Session::Private::post(Kind kind, Command command)
{
    if (!model) {
        return;
    }
    postRaw(kind, [kind, meantFor = model, command = std::move(command)](const Context& context) {
        if (context.target.model != meantFor) {
            return;
        }
        try {
            command(context);
        } catch (...) {
            context.publishSnapshot(false);
            throw;
        }
        context.publishSnapshot(kind != Kind::Change);
    });
}

void Session::Private::interruptRuns()
{
    if (pendingRuns > 0) {
        owner->pause();
    }
}

void Session::Private::sendBreakpoints()
{
    worker->request([meantFor = model, all = breakpoints](Worker::Target& target) {
        if (target.model == meantFor) {
            target.breakpoints = all;
            target.debugger->setBreakpoints(all);
        }
    });
}

void Session::pause()
{
    std::exchange(private_->interrupt, std::make_shared<CancelFlag>())->request();
}

void Session::run(const Goal& goal)
{
    private_->post(Private::Kind::Run, [goal](const Private::Context& context) { context.runToStop(goal); });
}

void Session::stepBack()
{
    private_->interruptRuns();
    private_->post(Private::Kind::Move,
                   [](const Private::Context& context) { context.debugger().stepBack(context.cancel); });
}

void Session::seek(int64_t step)
{
    // Counted as a run, so that the next seek of a dragged slider replaces it.
    private_->interruptRuns();
    private_->post(Private::Kind::Run,
                   [step](const Private::Context& context) { context.debugger().seek(step, context.cancel); });
}

void Session::Private::goTo(NodeId id, bool after)
{
    interruptRuns();
    post(Kind::Run, [id, after](const Context& context) {
        context.ensureBegun();
        Debugger& debugger = context.debugger();
        if (debugger.snapshot()->stateOf(id) != NodeState::Next) {
            debugger.seek(0, context.cancel);
            context.runToStop({.until = Breakpoint{.node = id}, .useBreakpoints = false});
        }
        if (after && debugger.snapshot()->stateOf(id) == NodeState::Next) {
            context.runToStop({.kind = Goal::Kind::StepOver, .useBreakpoints = false});
        }
    });
}

void Session::goAfter(NodeId id)
{
    private_->goTo(id, true);
}

void Session::goBefore(NodeId id)
{
    private_->goTo(id, false);
}

void Session::restart()
{
    private_->interruptRuns();
    private_->post(Private::Kind::Move, [](const Private::Context& context) { context.debugger().restart(); });
}

void Session::invokeAgain()
{
    private_->interruptRuns();
    private_->post(Private::Kind::Move, [](const Private::Context& context) {
        context.ensureBegun();
        context.debugger().invokeAgain(context.target.entry, context.target.inputs->values);
    });
}

void Session::setEntry(int subgraph)
{
    if (!model() || subgraph < 0 || subgraph >= std::ssize(model()->subgraphs)) {
        return;
    }
    private_->interruptRuns();
    private_->post(Private::Kind::Move, [subgraph](const Private::Context& context) {
        if (subgraph == context.target.entry) {
            return;
        }
        context.makeInputs(subgraph, InputSources(context.target.sources[subgraph]));
        if (context.debugger().stop().reason == StopReason::Finished) {
            context.debugger().invokeAgain(subgraph, context.target.inputs->values);
        } else {
            context.debugger().begin(subgraph, context.target.inputs->values);
        }
    });
}

void Session::setInputSources(int subgraph, const InputSources& sources)
{
    private_->interruptRuns();
    private_->post(Private::Kind::Change, [this, subgraph, sources](const Private::Context& context) {
        if (subgraph == context.target.entry) {
            context.makeInputs(subgraph, sources);
            context.debugger().begin(subgraph, context.target.inputs->values);
        }
        context.target.sources[subgraph] = sources;
        context.tell([this, subgraph, sources] {
            private_->sources[subgraph] = sources;
            if (subgraph != entry()) {
                emit inputsChanged();
            }
        });
    });
}

void Session::useInputFile(const QString& path)
{
    private_->interruptRuns();
    const std::string file = QFileInfo(path).absoluteFilePath().toStdString();
    private_->post(Private::Kind::Change, [this, file](const Private::Context& context) {
        const int subgraph = context.target.entry;
        InputSources sources = context.target.sources[subgraph];
        const InputSources assigned = assignFile(*context.target.model, subgraph, file);
        for (auto [tensor, source] : assigned) {
            // The next picture is treated as the last one was.
            source.image = sources[tensor].image;
            sources[tensor] = source;
        }
        context.makeInputs(subgraph, sources);
        context.debugger().begin(subgraph, context.target.inputs->values);
        context.tell([this, subgraph, sources] { private_->sources[subgraph] = sources; });
        context.publishSnapshot(false);
        context.tell([this, first = TensorId{subgraph, assigned.begin()->first}] { selection().selectTensor(first); });
        context.tell([this, inputs = context.target.inputs] {
            QStringList notices;
            std::ranges::transform(inputs->notices, std::back_inserter(notices),
                                   [](const std::string& text) { return toText(text); });
            if (!notices.isEmpty()) {
                emit noticed(notices.join('\n'));
            }
        });
    });
}

void Session::setEngine(const EngineOptions& options)
{
    private_->interruptRuns();
    private_->postRaw(Private::Kind::Change, [this, options](const Private::Context& context) {
        Worker::Target& target = context.target;
        const Resolver resolver = makeResolver(options);
        std::unique_ptr<Debugger> previous;
        std::shared_ptr<const SupportTable> table;
        if (target.model) {
            previous = std::exchange(target.debugger, std::make_unique<Debugger>(target.model, resolver, options));
            table = std::make_shared<const SupportTable>(target.debugger->supportTable());
        }
        const bool sameInputs = std::exchange(target.engine, options).seed == options.seed;
        context.tell([this, options, table] {
            private_->engine = options;
            private_->support = table;
            emit engineChanged();
        });
        if (!previous) {
            return;
        }
        target.debugger->setEdits(previous->edits());
        target.debugger->setBreakpoints(target.breakpoints);
        if (previous->hasBegun()) {
            if (!sameInputs) {
                context.makeInputs(target.entry, InputSources(target.sources[target.entry]));
            }
            target.debugger->takeOver(*previous, target.inputs->values, context.cancel);
        }
        context.publishSnapshot(false);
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
        context.debugger().edit(id, makeValue(), context.cancel);
    });
}

void Session::editFromFile(TensorId id, const QString& path)
{
    edit(id, [this, model = model(), id, file = path.toStdString()] {
        const PreparedInput read = readTensorValue(*model, id, file, imageDecoder());
        if (!read.notices.empty()) {
            const std::string text =
                describe(id.tensor, model->at(id)) + ": " + listText(read.notices, std::identity(), "; ");
            QMetaObject::invokeMethod(this, [this, text] { reportNotice(toMessage(text)); }, Qt::QueuedConnection);
        }
        return read.value;
    });
}

void Session::setEdits(std::vector<Edit> edits)
{
    private_->interruptRuns();
    private_->undoneEdits.clear();
    private_->post(Private::Kind::Change, [edits = std::move(edits)](const Private::Context& context) {
        context.ensureBegun();
        context.debugger().setEdits(edits, context.cancel);
    });
}

void Session::undoEdit()
{
    private_->interruptRuns();
    private_->post(Private::Kind::Change, [this](const Private::Context& context) {
        if (std::vector<Edit> edits = context.debugger().edits(); !edits.empty()) {
            context.tell([this, undone = edits.back()] { private_->undoneEdits.push_back(undone); });
            edits.pop_back();
            context.debugger().setEdits(std::move(edits), context.cancel);
        }
    });
}

void Session::redoEdit()
{
    if (!canRedoEdit()) {
        return;
    }
    private_->interruptRuns();
    private_->post(Private::Kind::Change, [redone = private_->undoneEdits.back()](const Private::Context& context) {
        std::vector<Edit> edits = context.debugger().edits();
        edits.push_back(redone);
        context.debugger().setEdits(std::move(edits), context.cancel);
    });
    private_->undoneEdits.pop_back();
}

} // namespace tensorstep::ui
