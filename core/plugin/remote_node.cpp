#include "core/plugin/remote_node.h"

#include "core/base/text.h"
#include "core/foreign/recorded_call.h"
#include "core/plugin/protocol.h"
#include "core/runtime/resolver.h"

#include <set>

namespace tensorstep::plugin {

using foreign::Message;
using foreign::Operand;
using foreign::RecordedCallPtr;

class Session {
public:
    explicit Session(std::shared_ptr<Library> library) : library_(std::move(library)) {}

    const Library& library() const { return *library_; }
    /// Changes whenever a process ends or starts; 0 while there is none.
    int64_t generation() const { return process_ && process_->isUsable() ? started_ : 0; }

    /// Starts a process if there is none, and tells it of the node's subgraph.
    void readyFor(const Node& node)
    {
        require(node.model() != nullptr, "a plugin runs only the nodes of a model");
        const foreign::Patience patience{library_->timeoutSeconds(), &node.cancelFlag()};
        if (generation() == 0) {
            process_ = library_->takeProcess(patience);
            described_.clear();
            ++started_;
        }
        if (const int subgraph = node.id().subgraph; !described_.contains(subgraph)) {
            Message request = Message::of(Request::DescribeSubgraph, subgraph);
            putSubgraph(request, *node.model(), subgraph);
            process_->call(request, "the time between calls", patience.forLoading(1));
            described_.insert(subgraph);
        }
    }

    foreign::HostProcess& process() { return *process_; }

private:
    std::shared_ptr<Library> library_;
    std::unique_ptr<foreign::HostProcess> process_;
    int64_t started_ = 0;
    std::set<int> described_;
};

namespace {

constexpr const char* kStaticMemoryHint = "If it was built with TF_LITE_STATIC_MEMORY, as TFLite Micro's makefile "
                                          "does, build it without: that macro changes TfLiteTensor and TfLiteNode";

/// An invocation of a kernel that has a `reset`, and therefore a memory.
struct Invocation : foreign::RecordedCall {
    static constexpr int64_t kHistoryBytes = int64_t{64} << 20;

    Invocation(std::vector<Operand> operands, const RecordedCallPtr& last)
    {
        constexpr int64_t kOverhead = 256;
        inputs = std::move(operands);
        follow(last);
        bytes = kOverhead + (last ? of(last).bytes : 0);
        for (const auto& [value, constant] : inputs) {
            bytes += value && !constant ? std::ssize(value.bytes()) : 0;
        }
        if (bytes > kHistoryBytes) {
            previous = nullptr;
        }
    }

    static const Invocation& of(const RecordedCallPtr& call) { return static_cast<const Invocation&>(*call); }
    std::string describe() const override { return countOf(historyLength, "call") + " since its reset"; }
    bool canBeReplayed() const { return previous || historyLength == 1; }

    /// Of the whole history.
    int64_t bytes = 0;
};

bool haveSameShapes(const std::vector<Operand>& a, const std::vector<Operand>& b)
{
    return std::ranges::equal(a, b, [](const Operand& x, const Operand& y) {
        return x.value && y.value ? x.value.shape() == y.value.shape() : !x.value && !y.value;
    });
}

std::vector<Operand> checkedInputs(const Node& node)
{
    for (int position = 0; position < node.inputCount(); ++position) {
        if (node.hasInput(position)) {
            node.requireInput(!node.input(position).payload(), position, "holds a {}, which a plugin cannot read",
                              node.input(position).type());
        }
    }
    return foreign::inputsOf(node);
}

/// TFLite Micro never resizes, so its kernels take an output's size from the file. With another input they would fill
/// a part of it, or read too much.
void requireOutputsToFollowInputs(const Node& node, const std::vector<Shape>& outputShapes)
{
    for (int position = 0; position < std::ssize(outputShapes); ++position) {
        if (outputShapes[position] != node.outputInfo(position).shape) {
            return;
        }
    }
    for (int position = 0; position < node.inputCount(); ++position) {
        if (node.hasInput(position)) {
            const Shape& declared = node.inputInfo(position).shape;
            node.requireInput(
                node.input(position).shape() == declared, position,
                "has shape {}, not the file's {}, and this TFLite Micro kernel did not resize its outputs",
                node.input(position).shape(), declared);
        }
    }
}

/// The parent's side of one node. After its process has ended, it starts again from `init` in the next.
class RemoteNode {
public:
    RemoteNode(std::shared_ptr<Session> session, const Symbol& factory, NodeId id)
        : session_(std::move(session)), factory_(&factory), id_(id)
    {}

    void init(const Node& node);
    void prepare(const Node& node);
    void invoke(Node& node);
    void free();

private:
    bool isInitialized() const { return generation_ != 0 && generation_ == session_->generation(); }
    Message call(const Node& node, const char* stage, const Message& request);
    Message invokeRemembering(Node& node, std::vector<Operand> inputs);
    void replay(const Node& node, const RecordedCallPtr& history);

    std::shared_ptr<Session> session_;
    const Symbol* factory_;
    NodeId id_;
    int64_t generation_ = 0;
    bool prepared_ = false;
    bool hasReset_ = false;
    /// What the kernel has been through since its reset; nothing when that is not known.
    std::optional<RecordedCallPtr> history_;
};

Message RemoteNode::call(const Node& node, const char* stage, const Message& request)
{
    const Library& library = session_->library();
    const bool mayBeMisread = library.traits().mayHaveStaticMemory && isInitialized();
    try {
        return session_->process().call(request, stage, {library.timeoutSeconds(), &node.cancelFlag()});
    } catch (const foreign::HostEnded& error) {
        require(!mayBeMisread || !error.isBadMemoryAccess, "{}. {}", error.what(), kStaticMemoryHint);
        throw;
    } catch (const Unsupported&) {
        throw;
    } catch (const Error& error) {
        // With that macro, a kernel finds no type in any TfLiteTensor.
        std::string_view text = error.what();
        const bool suspect = library.traits().isMicroStyle || text.find("NOTYPE") != std::string_view::npos;
        text.remove_suffix(text.ends_with('.') ? 1 : 0);
        require(!mayBeMisread || !suspect, "{}. {}", text, kStaticMemoryHint);
        throw;
    }
}

void RemoteNode::init(const Node& node)
{
    prepared_ = false;
    session_->readyFor(node);
    call(node, "init",
         Message::of(Request::Init, id_, factory_->name, factory_->qualifiedName(), node.inputIndices(),
                     node.outputIndices(), node.model()->at(id_).intermediates, node.customOptions()));
    generation_ = session_->generation();
}

void RemoteNode::prepare(const Node& node)
{
    if (!isInitialized()) {
        init(node);
    }
    prepared_ = false;
    Message reply = call(node, "prepare", Message::of(Request::Prepare, id_, checkedInputs(node)));
    hasReset_ = reply.take<bool>();
    if (reply.take<bool>()) {
        requireOutputsToFollowInputs(node, reply.take<std::vector<Shape>>());
    }
    history_.reset();
    prepared_ = true;
}

void RemoteNode::invoke(Node& node)
{
    if (!isInitialized() || !prepared_) {
        prepare(node);
    }
    Message reply = hasReset_ ? invokeRemembering(node, checkedInputs(node))
                              : call(node, "invoke", Message::of(Request::Invoke, id_, checkedInputs(node)));
    for (int position = 0; position < node.outputCount(); ++position) {
        auto value = reply.take<Tensor>();
        const auto problem = reply.take<std::string>();
        node.requireOutput(static_cast<bool>(value), position, "{}", printable(problem));
        node.setOutput(position, std::move(value));
    }
    for (int position = 0; position < node.inputCount(); ++position) {
        if (auto value = reply.take<Tensor>()) {
            node.setVariable(position, std::move(value));
        }
    }
}

Message RemoteNode::invokeRemembering(Node& node, std::vector<Operand> inputs)
{
    // Number 0 is TensorFlow's.
    const int64_t number = 1 + (int64_t{id_.subgraph} << 32 | id_.node);
    RecordedCallPtr history = foreign::historyOf(node, number);
    // Preparing for other shapes makes a kernel start afresh.
    if (history && !haveSameShapes(history->inputs, inputs)) {
        history = nullptr;
    }
    if (history_ != std::optional(history)) {
        replay(node, history);
    }
    history_.reset();
    Message reply = call(node, "invoke", Message::of(Request::Invoke, id_, inputs));
    history_ = std::make_shared<const Invocation>(std::move(inputs), history);
    foreign::setHistory(node, number, "the memory of " + describe(id_, node.code()), *history_);
    return reply;
}

void RemoteNode::replay(const Node& node, const RecordedCallPtr& history)
{
    require(
        !history || Invocation::of(history).canBeReplayed(),
        "the kernel's memory cannot be restored, because its inputs since the last reset exceed {}: restart the run",
        formatBytes(Invocation::kHistoryBytes));
    history_.reset();
    call(node, "reset", Message::of(Request::Reset, id_));
    for (const RecordedCallPtr& earlier : foreign::callsUpTo(history)) {
        call(node, "invoke", Message::of(Request::Invoke, id_, earlier->inputs));
    }
}

void RemoteNode::free()
{
    // Never without a limit, because nothing can cancel it.
    constexpr double kSeconds = 2;
    const double timeout = session_->library().timeoutSeconds();
    if (isInitialized()) {
        session_->process().call(Message::of(Request::Free, id_), "free",
                                 {timeout > 0 ? std::min(timeout, kSeconds) : kSeconds});
    }
}

RemoteNode& remoteOf(const Node& node)
{
    return *static_cast<RemoteNode*>(node.userData());
}

} // namespace

Registration remoteRegistration(const OperatorCode& code, const std::shared_ptr<Library>& library,
                                const Symbol& factory, const std::shared_ptr<Sessions>& sessions)
{
    return {
        .code = code,
        .init = [library, factory = &factory, sessions](Node& node) -> void* {
            auto remote = std::make_unique<RemoteNode>(sessions->of(node, library), *factory, node.id());
            remote->init(node);
            return remote.release();
        },
        .free = [](void* remote) { std::unique_ptr<RemoteNode>(static_cast<RemoteNode*>(remote))->free(); },
        .prepare = [](Node& node) { remoteOf(node).prepare(node); },
        .invoke = [](Node& node) { remoteOf(node).invoke(node); },
        .support = {.stock = stockKindOf(code), .runner = Runner::Plugin},
    };
}

} // namespace tensorstep::plugin
