#include "core/model/open_model.h"

#include "core/base/atomic_file.h"
#include "core/model/mapped_file.h"
#include "core/model/metadata.h"
#include "core/model/read_model.h"

namespace tensorstep {
namespace {

struct ProtectedFile {
    explicit ProtectedFile(const std::string& path) : file(path), protection(path) {}

    MappedFile file;
    WriteProtection protection;
};

ModelPtr open(ByteSpan bytes, std::shared_ptr<const void> storage, const std::string& path)
{
    auto model = std::make_shared<Model>(Model{.path = path, .bytes = bytes, .storage = std::move(storage)});
    readModel(*model, [](const std::string&) -> ByteSpan { fail("external weights are not read"); });
    attachMetadata(*model);
    return model;
}

} // namespace

ModelPtr openModel(const std::string& path, const OpenOptions& /*options*/)
{
    try {
        const auto source = std::make_shared<ProtectedFile>(path);
        return open(source->file.bytes(), source, path);
    } catch (const Error& error) {
        fail("{}: {}", path, error.what());
    }
}

ModelPtr openModelFromMemory(std::vector<uint8_t> bytes, const std::string& name, const OpenOptions& /*options*/)
{
    try {
        const auto source = std::make_shared<std::vector<uint8_t>>(std::move(bytes));
        return open(*source, source, name);
    } catch (const Error& error) {
        fail("{}: {}", name, error.what());
    }
}

} // namespace tensorstep
