#pragma once

// What foreign code remembers is out of the debugger's reach, and dies with its process. So the interpreter's State
// holds the calls that changed it instead. When a node brings a history other than the one that the process has been
// through, as after a step back, a restart or a crash, the process starts afresh and replays that history.

#include "core/foreign/message.h"

namespace tensorstep::foreign {

struct RecordedCall;
using RecordedCallPtr = std::shared_ptr<const RecordedCall>;

/// One call, and with `previous` the history that ends in it. Immutable once shared.
struct RecordedCall : Payload {
    RecordedCall() = default;
    ~RecordedCall() override;
    RecordedCall(const RecordedCall&) = delete;
    RecordedCall& operator=(const RecordedCall&) = delete;

    void follow(RecordedCallPtr last);

    std::vector<Operand> inputs;
    /// By input, the call that made a value which only the other process holds. Empty or null for the others.
    std::vector<RecordedCallPtr> sources;
    RecordedCallPtr previous;
    int64_t historyLength = 1;
};

/// Oldest first.
std::vector<RecordedCallPtr> callsUpTo(const RecordedCallPtr& last);

/// The history that the execution has under a number of the caller's choice, from 0; null before the first call.
RecordedCallPtr historyOf(Node& node, int64_t number);
void setHistory(Node& node, int64_t number, std::string name, RecordedCallPtr last);

} // namespace tensorstep::foreign
