// FlatBuffer offsets are relative and point forward. So a copy is a short prefix, with a new root table and new lists
// of buffers and metadata that point into the old file, followed by that file. Only offsets that count from the start
// of the file need patching.

#include "core/model/write_model.h"

#include "core/base/parsing.h"
#include "core/base/path.h"
#include "core/model/containers/zip.h"
#include "core/model/flat/verify.h"
#include "core/model/model_source.h"
#include "core/platform/atomic_file.h"
#include "core/platform/mapped_file.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>

namespace tensorstep {
namespace {

constexpr int64_t kShiftAlignment = 64;
constexpr int64_t kDataAlignment = 16;

/// Built front to back. A word is reserved first, and pointed at its target once that is placed.
class Prefix {
public:
    Prefix()
    {
        addWord(0);
        addBytes(asBytes("TFL3"));
    }

    /// A table of four-byte fields; the one in `slot` is at `fieldOf(table, slot)`.
    int64_t addTable(int64_t pointer, const std::vector<bool>& present)
    {
        const int64_t vtable = size();
        addShort(flat::kVtableHeaderBytes + 2 * std::ssize(present));
        addShort(fieldOf(0, std::ssize(present)));
        for (int64_t slot = 0; slot < std::ssize(present); ++slot) {
            addShort(present[slot] ? fieldOf(0, slot) : 0);
        }
        padTo(4);
        const int64_t table = addWord(size() - vtable);
        bytes_.resize(fieldOf(table, std::ssize(present)));
        point(pointer, table);
        return table;
    }

    static int64_t fieldOf(int64_t table, int64_t slot) { return table + flat::kOffsetBytes * (slot + 1); }

    /// Its elements lie like the fields of a table.
    int64_t addList(int64_t pointer, int64_t count)
    {
        const int64_t list = addWord(count);
        bytes_.resize(fieldOf(list, count));
        point(pointer, list);
        return list;
    }

    /// Aligned for any element, and terminated like a string.
    void addByteVector(int64_t pointer, ByteSpan content)
    {
        while ((size() + flat::kOffsetBytes) % kDataAlignment != 0) {
            addWord(0);
        }
        point(pointer, addWord(std::ssize(content)));
        addBytes(content);
        bytes_.push_back(0);
        padTo(4);
    }

    void setWord(int64_t position, int64_t value)
    {
        require(value <= std::numeric_limits<int32_t>::max(), "the copy would be over FlatBuffers' limit of 2 GiB");
        copyBytes(&bytes_[position], &value, flat::kOffsetBytes);
    }

    void pointIntoOldFile(int64_t pointer, int64_t oldPosition) { oldTargets_.emplace_back(pointer, oldPosition); }

    std::vector<uint8_t> finish()
    {
        padTo(kShiftAlignment);
        for (const auto& [pointer, oldPosition] : oldTargets_) {
            point(pointer, size() + oldPosition);
        }
        return std::move(bytes_);
    }

private:
    int64_t size() const { return std::ssize(bytes_); }
    void point(int64_t pointer, int64_t target) { setWord(pointer, target - pointer); }
    void padTo(int64_t alignment) { bytes_.resize((size() + alignment - 1) / alignment * alignment); }
    void addBytes(ByteSpan bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

    void addShort(int64_t value)
    {
        bytes_.push_back(static_cast<uint8_t>(value));
        bytes_.push_back(static_cast<uint8_t>(value >> 8));
    }

    int64_t addWord(int64_t value)
    {
        const int64_t position = size();
        bytes_.resize(position + flat::kOffsetBytes);
        setWord(position, value);
        return position;
    }

    std::vector<uint8_t> bytes_;
    std::vector<std::pair<int64_t, int64_t>> oldTargets_;
};

/// A root field from a newer format has no known type. All but the first so far are offsets, and those can be checked.
int64_t targetOfRootField(const flat::Table& root, int slot, ByteSpan file)
{
    const auto offset = flat::load<int32_t>(file, root.positionOf(slot));
    const int64_t target = root.positionOf(slot) + offset;
    const bool isKnown = slot < std::ssize(root.type().fields);
    require(isKnown || (target >= root.position() + root.size() && target % 4 == 0 && target < std::ssize(file)),
            "the model has a field from a newer format (slot {}) that a copy could not keep", slot);
    return target;
}

int64_t addRoot(Prefix& prefix, const flat::Table& root, ByteSpan file, int buffersSlot, int metadataSlot)
{
    constexpr int kMaxSlots = 1024;
    require(root.slotCount() <= kMaxSlots, "the model's root table has {} fields", root.slotCount());
    std::vector<bool> present(std::max(root.slotCount(), metadataSlot + 1));
    for (int slot = 0; slot < std::ssize(present); ++slot) {
        present[slot] = root.positionOf(slot) != 0 || slot == buffersSlot || slot == metadataSlot;
    }
    const int64_t table = prefix.addTable(0, present);
    for (int slot = 0; slot < std::ssize(present); ++slot) {
        if (slot == root.type().field("version").slot) {
            prefix.setWord(Prefix::fieldOf(table, slot), root.integer("version"));
        } else if (present[slot] && slot != buffersSlot && slot != metadataSlot) {
            prefix.pointIntoOldFile(Prefix::fieldOf(table, slot), targetOfRootField(root, slot, file));
        }
    }
    return table;
}

/// Returns the index of the new buffer. An entry's earlier buffer stays, since anything may share it.
int64_t addBuffers(Prefix& prefix, int64_t pointer, const flat::Vector& old, ByteSpan content)
{
    const int64_t index = std::max<int64_t>(old.size(), 1);
    const int64_t list = prefix.addList(pointer, index + 1);
    for (int64_t i = 0; i < old.size(); ++i) {
        prefix.pointIntoOldFile(Prefix::fieldOf(list, i), old.table(i).position());
    }
    if (old.size() == 0) {
        prefix.addTable(Prefix::fieldOf(list, 0), {});
    }
    prefix.addByteVector(Prefix::fieldOf(prefix.addTable(Prefix::fieldOf(list, index), {true}), 0), content);
    return index;
}

void addMetadata(Prefix& prefix, int64_t pointer, const flat::Vector& old, std::string_view name, int64_t buffer)
{
    std::vector<flat::Table> kept = old.map([](const flat::Table& entry) { return entry; });
    std::erase_if(kept, [&](const flat::Table& entry) { return entry.text("name") == name; });
    const int64_t list = prefix.addList(pointer, std::ssize(kept) + 1);
    for (int64_t i = 0; i < std::ssize(kept); ++i) {
        prefix.pointIntoOldFile(Prefix::fieldOf(list, i), kept[i].position());
    }
    const int64_t entry = prefix.addTable(Prefix::fieldOf(list, std::ssize(kept)), {true, true});
    prefix.addByteVector(Prefix::fieldOf(entry, 0), asBytes(name));
    prefix.setWord(Prefix::fieldOf(entry, 1), buffer);
}

/// The position and width of each number that counts from the start of the file.
std::map<int64_t, int> fileOffsetsIn(const ZipArchive& archive)
{
    std::map<int64_t, int> offsets;
    for (const ZipArchive::Offset& offset : archive.fileOffsets) {
        offsets.emplace(offset.position, offset.width);
    }
    return offsets;
}

std::map<int64_t, int> fileOffsetsIn(const flat::Table& root, ByteSpan file)
{
    std::map<int64_t, int> offsets = fileOffsetsIn(findZip(file).value_or(ZipArchive()));
    const auto collect = [&](const flat::Vector& tables, std::string_view name) {
        for (int64_t i = 0; i < tables.size(); ++i) {
            const flat::Table table = tables.table(i);
            if (const flat::Field& field = table.type().field(name); table.integer(field) > 1) {
                offsets.emplace(table.positionOf(field.slot), field.width);
            }
        }
    };
    collect(root.vector("buffers"), "offset");
    const flat::Vector subgraphs = root.vector("subgraphs");
    for (int64_t i = 0; i < subgraphs.size(); ++i) {
        collect(subgraphs.table(i).vector("operators"), "large_custom_options_offset");
    }
    return offsets;
}

/// The file from `copied` on.
void copyShifted(ByteSpan file, int64_t copied, const std::map<int64_t, int>& offsets, int64_t shift,
                 const ByteSink& sink)
{
    for (const auto& [position, width] : offsets) {
        const uint64_t shifted = static_cast<uint64_t>(flat::loadInteger(file, position, width, false)) + shift;
        require(position >= copied && (width == 8 || shifted < std::numeric_limits<uint32_t>::max()),
                "the offset at byte {} cannot be moved", position);
        copyInPieces(file.subspan(copied, position - copied), sink);
        sink(ByteSpan(reinterpret_cast<const uint8_t*>(&shifted), width));
        copied = position + width;
    }
    copyInPieces(file.subspan(copied), sink);
}

/// Valid as C and as C++. The array is named after the file, as TFLite Micro's examples name theirs.
void writeCArray(const Path& path, const std::function<void(const ByteSink&)>& write, AtomicFile& output)
{
    constexpr int64_t kBytesPerLine = 16;
    std::string name = "g_" + lowerCase(path.stem().string());
    std::ranges::replace_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '_');
    output.write(fmt::format("#include <stdalign.h>\n\nextern const unsigned char {0}[];\n"
                             "extern const unsigned int {0}_len;\n\nalignas({1}) const unsigned char {0}[] = {{",
                             name, kDataAlignment));
    int64_t size = 0;
    write([&](ByteSpan bytes) {
        for (const uint8_t byte : bytes) {
            output.write(fmt::format("{}0x{:02x},", size++ % kBytesPerLine == 0 ? "\n    " : " ", byte));
        }
    });
    output.write(fmt::format("\n}};\nconst unsigned int {}_len = {};\n", name, size));
}

} // namespace

bool isSourcePath(const Path& path)
{
    constexpr std::array<std::string_view, 4> kSuffixes{".cc", ".cpp", ".c", ".h"};
    return std::ranges::count(kSuffixes, lowerCase(path.extension().string())) > 0;
}

void saveFrom(const Model& model, const Path& path, const std::function<void(const ByteSink&)>& write)
{
    const auto requireUnchanged = [&] {
        require(!fileHasChanged(model), "{} has changed since it was opened; open it again", model.path);
    };
    requireUnchanged();
    AtomicFile output(path);
    try {
        if (isSourcePath(path)) {
            writeCArray(path, write, output);
        } else {
            write([&](ByteSpan bytes) { output.write(bytes); });
        }
    } catch (const Error& error) {
        fail("{} cannot be copied: {}", model.path, error.what());
    }
    requireUnchanged();
    output.commit();
}

void copyInPieces(ByteSpan bytes, const ByteSink& sink)
{
    constexpr size_t kPieceBytes = size_t{16} << 20;
    for (size_t at = 0; at < bytes.size(); at += kPieceBytes) {
        const ByteSpan piece = bytes.subspan(at, std::min(kPieceBytes, bytes.size() - at));
        sink(piece);
        releaseMappedPages(piece);
    }
}

void copyAppendedFiles(const Model& model, int64_t position, const ByteSink& sink)
{
    if (const std::optional<ZipArchive> archive = findZip(model.bytes)) {
        copyShifted(model.bytes, archive->begin, fileOffsetsIn(*archive), position - archive->begin, sink);
    }
}

void saveModel(const Model& model, const Path& path)
{
    saveFrom(model, path, [&](const ByteSink& sink) { copyInPieces(model.bytes, sink); });
}

void saveModelWithMetadata(const Model& model, std::string_view name, ByteSpan content, const Path& path)
{
    saveFrom(model, path, [&](const ByteSink& sink) {
        const flat::Table root = flat::verifiedRoot(model.bytes, flat::modelType());
        const flat::Field& buffers = root.type().field("buffers");
        const flat::Field& metadata = root.type().field("metadata");
        Prefix prefix;
        const int64_t table = addRoot(prefix, root, model.bytes, buffers.slot, metadata.slot);
        const int64_t buffer = addBuffers(prefix, Prefix::fieldOf(table, buffers.slot), root.vector(buffers), content);
        addMetadata(prefix, Prefix::fieldOf(table, metadata.slot), root.vector(metadata), name, buffer);
        const std::vector<uint8_t> head = prefix.finish();
        sink(head);
        copyShifted(model.bytes, 0, fileOffsetsIn(root, model.bytes), std::ssize(head), sink);
    });
}

} // namespace tensorstep
