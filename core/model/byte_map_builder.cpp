#include "core/base/text.h"
#include "core/model/byte_map.h"
#include "core/model/containers/zip.h"
#include "core/model/flat/verify.h"

#include <algorithm>
#include <unordered_set>

namespace tensorstep {
namespace {

constexpr std::string_view kFile = "file";
constexpr std::string_view kHeader = "header";
constexpr std::string_view kModel = "model";
constexpr std::string_view kVtable = "vtable";
constexpr std::string_view kData = "data";
constexpr std::string_view kLargeOptions = "large_custom_options";
constexpr std::string_view kArchive = "appended ZIP";
constexpr std::string_view kZipHeader = "ZIP header";
constexpr std::string_view kZipDirectory = "directory";
constexpr int64_t kMaxParts = 32'000'000;

ByteCategory categoryOf(const flat::Field& field, ByteCategory parent)
{
    if (field.kind == flat::Kind::String) {
        return ByteCategory::Names;
    }
    return field.name == "tensors"              ? ByteCategory::Tensors
           : field.name == "quantization"       ? ByteCategory::Quantization
           : field.name == "sparsity"           ? ByteCategory::Sparsity
           : field.name == "metadata"           ? ByteCategory::Metadata
           : field.name.starts_with("operator") ? ByteCategory::Operators
                                                : parent;
}

} // namespace

class ByteMap::Builder {
public:
    Builder(ByteMap& map, const CancelFlag& cancel) : map_(map), model_(*map.model_), cancel_(cancel)
    {
        for (const MetadataEntry& entry : model_.metadataEntries) {
            metadataBuffers_.insert(entry.buffer);
        }
    }

    void build()
    {
        open({.end = map_.size(), .name = &kFile});
        addLeaf({.end = asText(model_.bytes).substr(4, 4) == "TFL3" ? 8 : 4, .name = &kHeader});
        addTable(flat::verifiedRoot(model_.bytes, flat::modelType()), {.name = &kModel});
        addArchive();
        close();
        claimBytes();
    }

private:
    void open(Part part)
    {
        cancel_.throwIfRequested();
        require(std::ssize(map_.parts_) < kMaxParts, "it has more than {} parts", kMaxParts);
        part.parent = current_;
        part.end = std::min(part.end, map_.size());
        current_ = static_cast<int>(map_.parts_.size());
        map_.parts_.push_back(part);
    }

    void close()
    {
        map_.parts_[current_].next = static_cast<int>(map_.parts_.size());
        current_ = map_.parts_[current_].parent;
    }

    void addLeaf(const Part& part)
    {
        open(part);
        close();
    }

    void addBytes(ByteSpan bytes, Part part)
    {
        if (!bytes.empty()) {
            part.begin = bytes.data() - model_.bytes.data();
            part.end = part.begin + std::ssize(bytes);
            addLeaf(part);
        }
    }

    void addTable(const flat::Table& table, Part part)
    {
        if (!table) {
            return;
        }
        part.begin = table.position();
        part.end = table.position() + table.size();
        part.table = &table.type();
        part.form = Form::Table;
        open(part);
        if (const int64_t vtable = table.vtablePosition(); vtables_.insert(vtable).second) {
            addLeaf({.begin = vtable,
                     .end = vtable + table.vtableSize(),
                     .name = &kVtable,
                     .category = ByteCategory::Vtables});
        }
        if (table.type().name == "Buffer") {
            addBufferData(table, part.index);
        } else {
            addChildren(table, part.category);
        }
        close();
    }

    void addChildren(const flat::Table& table, ByteCategory category)
    {
        for (const flat::Field& field : table.type().fields) {
            if (field.isScalar() || table.positionOf(field.slot) == 0) {
                continue;
            }
            const Part child{.name = &field.name, .category = categoryOf(field, category)};
            if (field.isVector || field.kind == flat::Kind::String) {
                addVector(table.vector(field), field, child);
            } else {
                addTable(table.table(field), child);
            }
        }
        if (table.type().name == "Operator" && table.vector("custom_options").size() == 0) {
            if (const auto offset = static_cast<uint64_t>(table.integer("large_custom_options_offset")); offset > 1) {
                addBytes(flat::slice(model_.bytes, offset, table.integer("large_custom_options_size")),
                         {.name = &kLargeOptions, .category = category});
            }
        }
    }

    void addVector(const flat::Vector& vector, const flat::Field& field, Part part)
    {
        part.form = field.isVector ? Form::Vector : Form::Text;
        part.begin = vector.position();
        part.end = vector.positionOf(vector.size()) + (field.isVector ? 0 : 1);
        open(part);
        for (int i = 0; field.kind == flat::Kind::Table && i < vector.size(); ++i) {
            addTable(vector.table(i), {.index = i, .category = part.category});
        }
        close();
    }

    /// The length is apart, so that the range of a buffer is exactly its data.
    void addBufferData(const flat::Table& table, int index)
    {
        if (const flat::Vector held = table.vector("data")) {
            static constexpr std::string_view kLength = "length";
            addLeaf({.begin = held.position(), .end = held.positionOf(0), .name = &kLength});
        }
        require(index < std::ssize(model_.buffers), "it has changed since it was opened");
        addBytes(model_.buffers[index].data,
                 {.name = &kData,
                  .index = index,
                  .category = metadataBuffers_.contains(index) ? ByteCategory::Metadata : ByteCategory::Weights});
    }

    void addArchive()
    {
        std::optional<ZipArchive> archive;
        try {
            archive = findZip(model_.bytes);
        } catch (const Error&) {
            // Opening has warned about it, and its bytes show as padding.
            return;
        }
        if (!archive) {
            return;
        }
        constexpr ByteCategory kCategory = ByteCategory::AppendedFiles;
        open({.begin = archive->begin, .end = archive->begin, .name = &kArchive, .category = kCategory});
        for (const ZipEntry& entry : archive->entries) {
            addLeaf({.begin = entry.headerOffset,
                     .end = entry.stored.data() - model_.bytes.data(),
                     .name = &kZipHeader,
                     .category = kCategory});
            addBytes(entry.stored, {.index = static_cast<int>(map_.appendedNames_.size()), .category = kCategory});
            map_.appendedNames_.push_back(quotedName(entry.name));
        }
        addLeaf({.begin = archive->directory, .end = map_.size(), .name = &kZipDirectory, .category = kCategory});
        close();
    }

    void claimBytes()
    {
        std::vector<Claim>& claims = map_.claims_;
        claims.reserve(map_.parts_.size());
        for (int part = kRoot + 1; part < std::ssize(map_.parts_); ++part) {
            claims.push_back({map_.parts_[part].begin, part});
        }
        std::ranges::stable_sort(claims, {}, &Claim::begin);
        cancel_.throwIfRequested();
        int64_t claimed = 0;
        int64_t total = 0;
        size_t kept = 0;
        for (Claim claim : claims) {
            const Part& part = map_.parts_[claim.part];
            claim.begin = std::max(claim.begin, claimed);
            if (claim.begin < part.end) {
                map_.totals_[static_cast<size_t>(part.category)] += part.end - claim.begin;
                total += part.end - claim.begin;
                claimed = part.end;
                claims[kept++] = claim;
            }
        }
        claims.resize(kept);
        map_.totals_[static_cast<size_t>(ByteCategory::Padding)] = map_.size() - total;
    }

    ByteMap& map_;
    const Model& model_;
    const CancelFlag& cancel_;
    std::unordered_set<int> metadataBuffers_;
    std::unordered_set<int64_t> vtables_;
    int current_ = -1;
};

ByteMap::ByteMap(ModelPtr model, const CancelFlag& cancel) : model_(std::move(model))
{
    try {
        flat::slice(model_->bytes, 0, 8);
        Builder(*this, cancel).build();
    } catch (const Error& error) {
        fail("{}: its bytes cannot be mapped: {}", model_->path, error.what());
    }
}

} // namespace tensorstep
