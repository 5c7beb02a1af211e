#pragma once

#include <utility>

namespace tensorstep {

/// An open file descriptor, or none.
class Descriptor {
public:
    Descriptor() = default;
    /// Takes the result of a system call. A negative one fails as "cannot <action>: <cause>".
    Descriptor(int number, const char* action);
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();

    int number() const { return number_; }

private:
    int number_ = -1;
};

/// Fails as "cannot <action>: <the cause in errno>".
void requireSystem(bool succeeded, const char* action);

} // namespace tensorstep
