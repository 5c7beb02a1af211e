#include "core/base/error.h"

namespace tensorstep {

void throwError(fmt::string_view format, fmt::format_args arguments)
{
    throw Error(fmt::vformat(format, arguments));
}

} // namespace tensorstep
