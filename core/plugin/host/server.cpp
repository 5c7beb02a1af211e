#include "core/plugin/host/server.h"

#include "core/base/text.h"
#include "core/foreign/host_process.h"
#include "core/plugin/host/hosted_node.h"
#include "core/plugin/host/loaded_library.h"

namespace tensorstep::plugin {
namespace {

using foreign::Message;

class Server {
public:
    explicit Server(std::string name) : name_(std::move(name)) {}

    Message answer(Message& request)
    {
        switch (request.take<Request>()) {
        case Request::Load: library_.emplace(child::inheritedFile(), name_); break;
        case Request::CheckFactory: registration(request); break;
        case Request::DescribeSubgraph: {
            const auto subgraph = request.take<int>();
            contexts_.try_emplace(subgraph, takeSubgraph(request));
            break;
        }
        case Request::Init: init(request); break;
        case Request::Prepare: return nodeOf(request).prepare(request.take<std::vector<Tensor>>());
        case Request::Reset: nodeOf(request).reset(); break;
        case Request::Invoke: return nodeOf(request).invoke(request.take<std::vector<Tensor>>());
        case Request::Free: nodeOf(request).free(); break;
        }
        return {};
    }

private:
    MicroRegistration registration(Message& request)
    {
        const auto symbol = request.take<std::string>();
        return library_->registration(symbol, request.take<std::string>());
    }

    void init(Message& request)
    {
        if (nodes_.empty() && foreign::waitsForDebugger()) {
            child::waitForDebugger("the plugin " + printable(name_));
        }
        const auto id = request.take<NodeId>();
        const MicroRegistration kernel = registration(request);
        nodes_.erase(id);
        nodes_.try_emplace(id, contexts_.at(id.subgraph), kernel, library_->traits(), request);
    }

    HostedNode& nodeOf(Message& request) { return nodes_.at(request.take<NodeId>()); }

    std::string name_;
    std::optional<LoadedLibrary> library_;
    std::map<int, Context> contexts_;
    std::map<NodeId, HostedNode> nodes_;
};

} // namespace

void servePlugin(const std::string& name)
{
    // Never destroyed: the plugin's own destructors run last, and may use what it was given.
    static auto* const kServer = new Server(name);
    foreign::serve([](Message& request) { return kServer->answer(request); });
}

} // namespace tensorstep::plugin
