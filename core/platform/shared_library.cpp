#include "core/platform/shared_library.h"

#include <dlfcn.h>

namespace tensorstep {

SharedLibrary::SharedLibrary(void* handle) : handle_(handle), failure_(handle == nullptr ? dlerror() : "") {}

SharedLibrary SharedLibrary::load(const Path& path)
{
    return SharedLibrary(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
}

SharedLibrary SharedLibrary::loadForOthers(const Path& path)
{
    return SharedLibrary(dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL));
}

SharedLibrary SharedLibrary::loadLazily(const Path& name)
{
    return SharedLibrary(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL));
}

void* SharedLibrary::find(const char* symbol) const
{
    return handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
}

bool programProvides(const std::string& symbol)
{
    return dlsym(RTLD_DEFAULT, symbol.c_str()) != nullptr;
}

} // namespace tensorstep
