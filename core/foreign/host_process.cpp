#include "core/foreign/host_process.h"

#include "core/base/text.h"
#include "core/runtime/registration.h"

#include <array>
#include <chrono>
#include <cstdlib>

namespace tensorstep::foreign {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr const char* kHostProgram = "libexec/tensorstep/tensorstep-host";
/// A call that is about to return is worth waiting for: killing it loses what the kernels remember.
constexpr Seconds kGraceAfterCancel{0.25};
constexpr Seconds kTimeToExit{1};

struct TimedOut {};

ChildLaunch ofHost(ChildLaunch launch)
{
    const Path here = programFolder();
    // The first is for the program at the top of a build folder.
    for (const Path& folder : {here, here.parent_path()}) {
        launch.program = folder / kHostProgram;
        if (std::error_code error; std::filesystem::exists(launch.program, error)) {
            return launch;
        }
    }
    fail("TensorStep is incomplete: {} is missing", printable(launch.program.string()));
}

} // namespace

bool waitsForDebugger()
{
    const char* value = std::getenv("TENSORSTEP_WAIT_FOR_DEBUGGER");
    return value != nullptr && *value != 0 && std::string_view(value) != "0";
}

HostProcess::HostProcess(std::string subject, ChildLaunch launch)
    : subject_(std::move(subject)), child_(ofHost(std::move(launch))), connection_(child_.channel())
{}

HostProcess::~HostProcess()
{
    if (!usable_) {
        return;
    }
    const Clock::time_point start = Clock::now();
    child_.channel().finishSending();
    try {
        std::array<uint8_t, 1> nothing{};
        child_.channel().receive(nothing, [&] {
            if (child_.hasEnded() || Clock::now() - start > kTimeToExit) {
                throw Disconnected();
            }
        });
    } catch (const Disconnected&) {
        kill();
    }
}

void HostProcess::kill()
{
    usable_ = false;
    child_.end();
}

Message HostProcess::call(const Message& request, std::string_view stage, Patience patience)
{
    patience.cancel->throwIfRequested();
    const Clock::time_point start = Clock::now();
    std::optional<Clock::time_point> cancelledAt;
    const Channel::WhileWaiting check = [&] {
        const Clock::time_point now = Clock::now();
        // A process that the host forked keeps the socket open.
        if (child_.hasEnded()) {
            throw Disconnected();
        }
        if (patience.seconds > 0 && now - start > Seconds(patience.seconds) && !waitsForDebugger()) {
            throw TimedOut();
        }
        if (patience.cancel->requested() && !cancelledAt) {
            cancelledAt = now;
        }
        if (cancelledAt && now - *cancelledAt > kGraceAfterCancel) {
            throw Cancelled();
        }
    };

    std::pair<Message, Outcome> answer;
    try {
        connection_.send(request, Outcome::Done, check);
        answer = connection_.receive(check);
    } catch (const Disconnected&) {
        usable_ = false;
        const ChildEnding ending = child_.end();
        throw HostEnded(fmt::format("{} {} in {}", subject_, ending.text, stage), ending.isBadMemoryAccess);
    } catch (const TimedOut&) {
        kill();
        throw HostEnded(fmt::format("{} timed out after {:g} s in {}, and was ended with SIGKILL", subject_,
                                    patience.seconds, stage),
                        false);
    } catch (const Cancelled&) {
        kill();
        throw;
    } catch (const std::exception& error) {
        kill();
        throw HostEnded(fmt::format("the answer of {} to {} cannot be read: {}", subject_, stage, error.what()), false);
    }

    auto& [reply, outcome] = answer;
    if (outcome == Outcome::Done) {
        return std::move(reply);
    }
    const std::string failure = printable(reply.take<std::string>());
    if (outcome == Outcome::Unsupported) {
        throw Unsupported(failure);
    }
    throw Error(failure);
}

void serve(const std::function<Message(Message&)>& answer)
{
    // Never closed: the parent takes that to mean that the libraries' destructors have run.
    static auto* const kChannel = new Channel(child::connectToParent());
    Connection connection(*kChannel);
    const auto attempt = [&](Message request) -> std::pair<Message, Outcome> {
        try {
            return {answer(request), Outcome::Done};
        } catch (const Unsupported& error) {
            return {Message::of(std::string_view(error.what())), Outcome::Unsupported};
        } catch (const std::bad_alloc&) {
            return {Message::of(std::string_view("out of memory")), Outcome::Failed};
        } catch (const std::exception& error) {
            return {Message::of(std::string_view(error.what())), Outcome::Failed};
        }
    };
    try {
        while (true) {
            const auto [reply, outcome] = attempt(connection.receive().first);
            connection.send(reply, outcome);
        }
    } catch (const Disconnected&) {
        return;
    }
}

} // namespace tensorstep::foreign
