#pragma once

// Foreign code runs in tensorstep-host: a process for each library and interpreter, so that a crash, a hang or a cancel
// costs no other interpreter anything. The parent asks and the host answers, one request at a time.

#include "core/base/cancel.h"
#include "core/foreign/connection.h"
#include "core/platform/child_process.h"

namespace tensorstep::foreign {

/// How long a call may take.
struct Patience {
    /// 0 is for ever.
    double seconds = 0;
    const CancelFlag* cancel = &CancelFlag::never();

    /// Loading is slower than a kernel, and cannot always be cancelled: it gets at least `least` seconds, and a minute
    /// where there is no limit.
    Patience forLoading(double least) const { return {seconds > 0 ? std::max(seconds, least) : 60, cancel}; }
};

/// A call during which the process ended, or had to be ended.
class HostEnded : public Error {
public:
    HostEnded(const std::string& message, bool badMemoryAccess) : Error(message), isBadMemoryAccess(badMemoryAccess) {}

    bool isBadMemoryAccess;
};

/// The parent's side of one process. Used by one thread at a time.
class HostProcess {
public:
    /// `subject` opens its messages: "the plugin libmish.so". The launch needs no `program`.
    HostProcess(std::string subject, ChildLaunch launch);
    /// Lets the process run its libraries' destructors, for a moment.
    ~HostProcess();
    HostProcess(const HostProcess&) = delete;
    HostProcess& operator=(const HostProcess&) = delete;

    /// False once a call has found the process dead or has killed it.
    bool isUsable() const { return usable_; }
    /// `stage` completes "crashed in …". Throws what the host's handler threw, HostEnded or Cancelled.
    Message call(const Message& request, std::string_view stage, Patience patience);
    void kill();

private:
    std::string subject_;
    ChildProcess child_;
    Connection connection_;
    bool usable_ = true;
};

/// Whether TENSORSTEP_WAIT_FOR_DEBUGGER asks each host to wait before its first node.
bool waitsForDebugger();

/// The host's side: answers requests until the parent has no more. An exception is the answer too.
void serve(const std::function<Message(Message&)>& answer);

} // namespace tensorstep::foreign
