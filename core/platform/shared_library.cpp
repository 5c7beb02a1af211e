#include "core/platform/shared_library.h"

#include <dlfcn.h>

#include <cstdlib>

namespace tensorstep {

namespace fs = std::filesystem;

SharedLibrary::SharedLibrary(void* handle, bool unloads)
{
    if (handle == nullptr) {
        failure_ = dlerror();
        return;
    }
    handle_.reset(handle, [unloads](void* loaded) {
        if (unloads) {
            dlclose(loaded);
        }
    });
}

SharedLibrary SharedLibrary::load(const fs::path& path)
{
    return {dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL), true};
}

SharedLibrary SharedLibrary::loadCopy(const fs::path& path)
{
    std::error_code error;
    SharedLibrary library;
    std::string folder = fs::temp_directory_path(error) / "tensorstep-plugin-XXXXXX";
    if (error || mkdtemp(folder.data()) == nullptr) {
        library.failure_ = "there is no temporary folder";
        return library;
    }
    if (const fs::path copy = folder / path.filename(); fs::copy_file(path, copy, error)) {
        library = load(copy);
    } else {
        library.failure_ = error.message();
    }
    fs::remove_all(folder, error);
    return library;
}

SharedLibrary SharedLibrary::loadIsolated(const std::string& name)
{
    return {dlmopen(LM_ID_NEWLM, name.c_str(), RTLD_LAZY), false};
}

void* SharedLibrary::find(const char* symbol) const
{
    return handle_ ? dlsym(handle_.get(), symbol) : nullptr;
}

bool programProvides(const std::string& symbol)
{
    return dlsym(RTLD_DEFAULT, symbol.c_str()) != nullptr;
}

} // namespace tensorstep
