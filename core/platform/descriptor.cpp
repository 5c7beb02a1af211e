#include "core/platform/descriptor.h"

#include "core/base/error.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace tensorstep {

void requireSystem(bool succeeded, const char* action)
{
    if (!succeeded) {
        fail("cannot {}: {}", action, std::generic_category().message(errno));
    }
}

Descriptor::Descriptor(int number, const char* action) : number_(number)
{
    requireSystem(number >= 0, action);
}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept
{
    std::swap(number_, other.number_);
    return *this;
}

Descriptor::~Descriptor()
{
    if (number_ >= 0) {
        ::close(number_);
    }
}

} // namespace tensorstep
