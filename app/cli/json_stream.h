#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tensorstep::app {

/// Writes one JSON document to standard output piece by piece, for those too large to build first. ASCII, like
/// `printJson`.
class JsonStream {
public:
    void beginObject() { begin('{', '}', false); }
    /// On one line for numbers, or with a line for each element.
    void beginArray(bool oneLine) { begin('[', ']', oneLine); }
    /// Ending the outermost one completes the document.
    void end();

    /// `name` needs no escaping.
    void key(std::string_view name);
    /// A value that is JSON already.
    void raw(std::string_view json);
    void text(std::string_view untrusted);
    void integer(int64_t value) { raw(std::to_string(value)); }
    void real(float value);

private:
    struct Level {
        char closer;
        bool oneLine;
        bool empty = true;
    };

    void begin(char opener, char closer, bool oneLine);
    void separate();
    void breakLine();
    void flush();

    std::string pending_;
    std::vector<Level> levels_;
    bool afterKey_ = false;
};

} // namespace tensorstep::app
