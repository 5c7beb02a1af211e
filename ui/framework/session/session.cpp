// The session's state, and opening models. Commands for the debugger are in session_commands.cpp.

#include "ui/framework/session/session_private.h"

#include "core/debug/condition.h"
#include "ui/framework/media/image_decoder.h"
#include "ui/framework/session/known_findings.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

/// Larger inputs are made at the first step, so that merely looking at a model stays quick and small.
constexpr int64_t kEagerInputElements = 4 << 20;

bool hasSmallInputs(const Model& model)
{
    const Subgraph& subgraph = model.subgraphs[0];
    return std::ranges::all_of(subgraph.inputs, [&](int tensor) {
        return subgraph.tensors[tensor].shape.count() <= kEagerInputElements / std::ssize(subgraph.inputs);
    });
}

QStringList toNames(const std::vector<std::string>& members)
{
    QStringList names;
    std::ranges::transform(members, std::back_inserter(names), QString::fromStdString);
    return names;
}

/// They belong to one model, while the other settings outlive it.
Engine withoutNodeNumerics(const Engine& engine)
{
    EngineOptions options = engine.options();
    options.nodeNumerics.clear();
    return engine.with(std::move(options));
}

} // namespace

Session::Session(QObject* parent) : QObject(parent), private_(std::make_unique<Private>(*this)) {}

Session::~Session()
{
    private_->interrupt->request();
    private_->worker->stop();
}

std::shared_ptr<const SupportTable> Session::Private::Context::startDebugger(LoadedScenario scenario) const
{
    target.debugger = std::make_unique<Debugger>(std::move(scenario));
    target.engine = debugger().loaded().engine();
    debugger().publishRunningNodeIn(session.runningNode);
    if (hasSmallInputs(debugger().model())) {
        try {
            debugger().begin();
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): the model still shows, and a step says why not
        }
    }
    target.snapshot = debugger().snapshot();
    return std::make_shared<const SupportTable>(debugger().supportTable());
}

void Session::open(const QString& path, const OpenOptions& options, std::function<ModelPtr(const ModelPtr&)> prepare)
{
    private_->interruptRuns();
    private_->postRaw(
        Private::Kind::Change, [this, path, options, prepare = std::move(prepare)](const Private::Context& context) {
            ModelPtr model;
            try {
                model = openModel(toPath(path), options);
            } catch (const MemberRequired& choice) {
                context.tell([this, path, names = toNames(choice.members)] { emit memberRequired(path, names); });
                return;
            }
            model = prepare ? prepare(model) : model;
            const Engine engine = withoutNodeNumerics(context.target.engine);
            const auto table = context.startDebugger(LoadedScenario({model, engine.options()}, engine, imageDecoder()));
            context.tell([this, model, options, table, snapshot = context.target.snapshot] {
                emit modelAboutToChange();
                private_->openOptions = options;
                private_->remedy = {};
                private_->engine.nodeNumerics.clear();
                private_->adopt(model, table, snapshot);
            });
        });
}

void Session::close()
{
    private_->interruptRuns();
    private_->postRaw(Private::Kind::Change, [this](const Private::Context& context) {
        context.target = {.engine = withoutNodeNumerics(context.target.engine)};
        context.tell([this] {
            emit modelAboutToChange();
            private_->engine.nodeNumerics.clear();
            private_->adopt(nullptr, nullptr, nullptr);
        });
    });
}

void Session::Private::adopt(ModelPtr opened, std::shared_ptr<const SupportTable> table, SnapshotPtr first)
{
    model = std::move(opened);
    support = std::move(table);
    snapshot = std::move(first);
    selection.reset(model);
    links.clear();
    sources.clear();
    breakpoints.clear();
    watches.clear();
    undoneEdits.clear();
    strides = nullptr;
    findings = nullptr;
    emit owner->modelChanged();
}

void Session::Private::take(SnapshotPtr next)
{
    const SnapshotPtr earlier = std::exchange(snapshot, std::move(next));
    const InputSources& now = snapshot->loaded->at(snapshot->invocation).inputs;
    const bool otherSources = now != owner->inputSources(snapshot->entry);
    if (otherSources) {
        sources[snapshot->entry] = now;
    }
    if (snapshot->loaded != earlier->loaded) {
        emit owner->scenarioChanged();
    }
    if (otherSources || snapshot->inputs != earlier->inputs || snapshot->entry != earlier->entry) {
        emit owner->inputsChanged();
    }
    emit owner->snapshotChanged();
}

const ModelPtr& Session::model() const
{
    return private_->model;
}

const OpenOptions& Session::openOptions() const
{
    return private_->openOptions;
}

const Links& Session::links(int subgraph) const
{
    return private_->links.try_emplace(subgraph, model()->subgraphs[subgraph]).first->second;
}

const std::shared_ptr<const SupportTable>& Session::supportTable() const
{
    return private_->support;
}

const SnapshotPtr& Session::snapshot() const
{
    return private_->snapshot;
}

Selection& Session::selection() const
{
    return private_->selection;
}

ValueSource Session::values() const
{
    return {snapshot(), private_->worker};
}

void Session::fetchValue(Job& job, TensorId id, std::function<void(const TensorValue&)> done) const
{
    job.start([id, source = values()](const CancelFlag& cancel) { return source.describe(id, cancel); },
              [this, model = model(), done = std::move(done)](const TensorValue& value) {
                  if (model == private_->model) {
                      done(value);
                  }
              });
}

bool Session::isBusy() const
{
    return private_->pendingCommands > 0;
}

bool Session::isRunning() const
{
    return private_->pendingRuns > 0;
}

std::optional<NodeId> Session::runningNode() const
{
    const NodeId node = private_->runningNode.load(std::memory_order_relaxed);
    return isRunning() && model() && model()->contains(node) ? std::optional(node) : std::nullopt;
}

const std::map<int, InputSources>& Session::inputSources() const
{
    return private_->sources;
}

InputSources Session::inputSources(int subgraph) const
{
    return private_->sources.contains(subgraph) ? private_->sources.at(subgraph) : InputSources();
}

const EngineOptions& Session::engine() const
{
    return private_->engine;
}

const std::vector<Breakpoint>& Session::breakpoints() const
{
    return private_->breakpoints;
}

void Session::setBreakpoints(std::vector<Breakpoint> breakpoints)
{
    if (!model()) {
        return;
    }
    for (const Breakpoint& breakpoint : breakpoints) {
        if (!breakpoint.condition.empty()) {
            Condition::parse(breakpoint.condition);
        }
    }
    private_->breakpoints = std::move(breakpoints);
    private_->sendBreakpoints();
    emit breakpointsChanged();
}

bool Session::hasBreakpoint(NodeId id) const
{
    return std::ranges::any_of(breakpoints(), [&](const Breakpoint& each) { return each.enabled && each.node == id; });
}

void Session::toggleBreakpoint(NodeId id)
{
    std::vector<Breakpoint> changed = breakpoints();
    if (hasBreakpoint(id)) {
        std::erase_if(changed, [&](const Breakpoint& each) { return each.node == id; });
    } else {
        changed.push_back({.node = id});
    }
    setBreakpoints(std::move(changed));
}

const std::vector<TensorId>& Session::watches() const
{
    return private_->watches;
}

void Session::setWatches(std::vector<TensorId> watches)
{
    private_->watches = std::move(watches);
    emit watchesChanged();
}

void Session::toggleWatch(TensorId id)
{
    std::vector<TensorId> changed = watches();
    if (std::erase(changed, id) == 0) {
        changed.push_back(id);
        showPanel("watch");
    }
    setWatches(std::move(changed));
}

const std::shared_ptr<const KnownFindings>& Session::findings() const
{
    return private_->findings;
}

void Session::setFindings(KnownFindings findings)
{
    private_->findings = std::make_shared<KnownFindings>(std::move(findings));
    emit findingsChanged();
}

bool Session::followsExecution() const
{
    return private_->follows;
}

void Session::setFollowsExecution(bool follows)
{
    private_->follows = follows;
}

bool Session::attempt(const std::function<void()>& action)
{
    try {
        action();
        return true;
    } catch (const std::exception& error) {
        emit failed(toMessage(error.what()));
        return false;
    }
}

/// Selects what there is to see: the evidence of a stop, the result of a step, or the output at the end.
void Session::Private::followStop()
{
    const Stop& stop = snapshot->stop;
    const std::optional<NodeId> node = currentNode(*snapshot);
    if (!node) {
        return;
    }
    Place place = selection.placeOf(*node);
    const auto isComputed = [&](int tensor) {
        return tensor >= 0 && snapshot->execution.slot({node->subgraph, tensor}).isWritten();
    };
    const std::vector<int>& operands = model->at(*node).inputs;
    if (stop.tensor) {
        place.tensor = {node->subgraph, *stop.tensor};
        place.element = stop.element;
    } else if (const auto input = std::ranges::find_if(operands, isComputed);
               input != operands.end() && snapshot->stateOf(*node) != NodeState::Done) {
        place.tensor = {node->subgraph, *input};
    }
    selection.follow(place);
}

} // namespace tensorstep::ui
