#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tensorstep {

class AtomicFile;

/// Writes one JSON document piece by piece, without building it first. It is ASCII, so that no name can steer a
/// terminal; invalid UTF-8 becomes U+FFFD, and numbers that are not finite "nan", "inf" or "-inf".
class JsonStream {
public:
    /// To standard output.
    JsonStream() = default;
    explicit JsonStream(AtomicFile& file) : file_(&file) {}

    /// On one line with all that it holds, or with a line for each element.
    void beginObject(bool oneLine = false) { begin('{', '}', oneLine); }
    void beginArray(bool oneLine) { begin('[', ']', oneLine); }
    /// Ending the outermost one completes the document.
    void end();

    /// `name` needs no escaping.
    void key(std::string_view name);
    /// A value that is JSON already.
    void raw(std::string_view json);
    void text(std::string_view untrusted);
    void integer(int64_t value) { raw(std::to_string(value)); }
    /// With a point or an exponent, so that readers take it for a float.
    void real(float value);
    void number(double value);

    template <class T>
    void field(std::string_view name, const T& value)
    {
        key(name);
        if constexpr (std::is_null_pointer_v<T>) {
            raw("null");
        } else if constexpr (std::same_as<T, bool>) {
            raw(value ? "true" : "false");
        } else if constexpr (std::integral<T>) {
            integer(value);
        } else if constexpr (std::floating_point<T>) {
            number(value);
        } else {
            text(value);
        }
    }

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

    AtomicFile* file_ = nullptr;
    std::string pending_;
    std::vector<Level> levels_;
    bool afterKey_ = false;
};

} // namespace tensorstep
