#include "core/io/npz.h"

#include "core/base/limits.h"
#include "core/io/data_file.h"
#include "core/io/npy.h"
#include "core/platform/standard_streams.h"

#include <zip.h>
#include <zlib.h>

namespace tensorstep {
namespace {

constexpr std::string_view kSuffix = ".npy";
/// In a 32-bit field: the value is in the zip64 record.
constexpr uint64_t kSeeZip64 = 0xffffffff;
constexpr uint64_t kZip64Version = 45;

zip_t* openArchive(const Path& path)
{
    int code = 0;
    zip_t* archive = zip_open(rereadable(path).string().c_str(), ZIP_RDONLY, &code);
    if (archive == nullptr) {
        // libzip does not say why a file would not open; reading it does.
        const std::string head = readDataFileHead(path, 8);
        require(!head.starts_with(kNpyMagic), "this is one .npy array, not an .npz archive of named arrays");
        fail("{}", head.starts_with("PK") ? "the .npz archive is damaged or cut short" : "this is not an .npz archive");
    }
    return archive;
}

std::string inflateEntry(zip_t* archive, int64_t entry)
{
    zip_stat_t facts;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive, entry, 0), zip_fclose);
    if (!file || zip_stat_index(archive, entry, 0, &facts) != 0) {
        fail("{}", zip_strerror(archive));
    }
    require(facts.size <= limits::kTensorBytes, "it is over the limit of {}", formatBytes(limits::kTensorBytes));
    // Grows with what really arrives, because the stated size can be false.
    std::string contents;
    std::string chunk(std::min<uint64_t>(facts.size + 1, 1 << 20), '\0');
    while (const int64_t got = zip_fread(file.get(), chunk.data(), chunk.size())) {
        require(got > 0, "the archive is damaged: {}", zip_file_strerror(file.get()));
        contents.append(chunk, 0, got);
        require(contents.size() <= facts.size, "the archive is damaged: the entry is longer than it states");
    }
    return contents;
}

/// Little-endian fields of a ZIP record.
struct Record {
    std::string bytes;

    Record& put(uint64_t value, size_t size)
    {
        bytes.append(reinterpret_cast<const char*>(&value), size);
        return *this;
    }

    Record& put(std::string_view text)
    {
        bytes.append(text);
        return *this;
    }
};

} // namespace

NpzReader::NpzReader(const Path& path)
    : path_(path), archive_(naming(path_, [&] { return openArchive(path); }), zip_discard)
{
    const int64_t count = zip_get_num_entries(archive_.get(), 0);
    for (int64_t entry = 0; entry < count; ++entry) {
        const char* stored = zip_get_name(archive_.get(), entry, ZIP_FL_ENC_RAW);
        const std::string_view name = stored != nullptr ? stored : "";
        if (name.ends_with(kSuffix) && !name.starts_with("__MACOSX/")) {
            names_.emplace_back(name.substr(0, name.size() - kSuffix.size()));
            entries_.push_back(entry);
        }
    }
    require(count == 0 || !names_.empty(), "{}: the archive holds no NumPy arrays", path_);
}

Tensor NpzReader::read(size_t position) const
{
    return naming(fmt::format("{}: array {}", path_, quotedName(names_[position])),
                  [&] { return parseNpy(asBytes(inflateEntry(archive_.get(), entries_[position]))); });
}

void NpzWriter::add(const std::string& name, const Tensor& value)
{
    constexpr uint64_t kUtf8Names = 1 << 11;
    constexpr uint64_t kFirstDayOf1980 = 0x21;
    const std::string entry = name + std::string(kSuffix);
    require(entry.size() <= 0xffff, "{}: the name {} is too long for an archive", path_, quotedName(name));
    const NpyEncoding npy = naming(fmt::format("{}: {}", path_, quotedName(name)), [&] { return encodeNpy(value); });
    const ByteSpan data = npy.data.bytes();
    const uint64_t size = npy.header.size() + data.size();
    uint64_t crc = crc32_z(0, asBytes(npy.header).data(), npy.header.size());
    if (!data.empty()) {
        crc = crc32_z(crc, data.data(), data.size());
    }

    Record shared;
    shared.put(kZip64Version, 2).put(kUtf8Names, 2).put(ZIP_CM_STORE, 2).put(0, 2).put(kFirstDayOf1980, 2);
    shared.put(crc, 4).put(kSeeZip64, 4).put(kSeeZip64, 4).put(entry.size(), 2);

    Record local;
    local.put("PK\3\4").put(shared.bytes).put(20, 2).put(entry).put(1, 2).put(16, 2).put(size, 8).put(size, 8);
    file_.write(local.put(npy.header).bytes);
    file_.write(data);

    Record central;
    central.put("PK\1\2").put(kZip64Version, 2).put(shared.bytes).put(28, 2).put(0, 6).put(0, 4).put(kSeeZip64, 4);
    directory_ += central.put(entry).put(1, 2).put(24, 2).put(size, 8).put(size, 8).put(written_, 8).bytes;
    written_ += local.bytes.size() + data.size();
    ++entryCount_;
}

void NpzWriter::commit()
{
    Record end;
    // NumPy recognises an empty archive only by a plain end record at its start.
    if (entryCount_ > 0) {
        end.put("PK\6\6").put(44, 8).put(kZip64Version, 2).put(kZip64Version, 2).put(0, 8);
        end.put(entryCount_, 8).put(entryCount_, 8).put(directory_.size(), 8).put(written_, 8);
        end.put("PK\6\7").put(0, 4).put(written_ + directory_.size(), 8).put(1, 4);
    }
    const uint64_t shortCount = std::min<uint64_t>(entryCount_, 0xffff);
    end.put("PK\5\6").put(0, 4).put(shortCount, 2).put(shortCount, 2);
    end.put(std::min<uint64_t>(directory_.size(), kSeeZip64), 4).put(std::min(written_, kSeeZip64), 4).put(0, 2);
    file_.write(directory_);
    file_.write(end.bytes);
    file_.commit();
}

std::vector<NamedTensor> readNpz(const Path& path)
{
    const NpzReader reader(path);
    std::vector<NamedTensor> tensors;
    tensors.reserve(reader.names().size());
    for (size_t i = 0; i < reader.names().size(); ++i) {
        tensors.push_back({reader.names()[i], reader.read(i)});
    }
    return tensors;
}

void writeNpz(const Path& path, const std::vector<NamedTensor>& tensors)
{
    NpzWriter writer(path);
    for (const NamedTensor& tensor : tensors) {
        writer.add(tensor.name, tensor.value);
    }
    writer.commit();
}

} // namespace tensorstep
