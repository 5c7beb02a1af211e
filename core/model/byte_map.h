#pragma once

#include "core/base/cancel.h"
#include "core/model/flat/schema.h"
#include "core/model/model.h"

#include <array>

namespace tensorstep {

enum class ByteCategory : uint8_t {
    Weights,
    Tensors,
    Quantization,
    Sparsity,
    Operators,
    Names,
    Metadata,
    AppendedFiles,
    Structure,
    Vtables,
    /// Also bytes that nothing refers to, and what fields of a newer format refer to.
    Padding,
};
constexpr int kByteCategoryCount = 11;

/// "weights", "appended files"
std::string_view nameOf(ByteCategory category);

/// Who owns each byte of Model::bytes, and the same owners as a tree. Offsets count from the model's start, and ranges
/// are half-open. Building reads no weights. Immutable afterwards, so any thread may use it. All text is printable.
class ByteMap {
public:
    /// The whole file. Parts are numbered in the order of the tree.
    static constexpr int kRoot = 0;

    struct Range {
        int64_t begin = 0;
        int64_t end = 0;
        ByteCategory category = ByteCategory::Padding;
        /// The part that owns it; -1 for padding. Of parts that share bytes, the first.
        int part = -1;
    };

    /// A number stored inside a table, or an offset that leads from it to a child.
    struct Field {
        std::string name;
        std::string value;
        int64_t begin = 0;
        int64_t end = 0;
    };

    /// Throws Cancelled, or an Error when the file has been rewritten since it was opened.
    explicit ByteMap(ModelPtr model, const CancelFlag& cancel = CancelFlag::never());

    int64_t size() const { return std::ssize(model_->bytes); }
    /// By category. They add up to `size`.
    const std::array<int64_t, kByteCategoryCount>& totals() const { return totals_; }

    /// `offset` is below `size`. The ranges tile the file, so the next one is at `end`.
    Range rangeAt(int64_t offset) const;
    /// "subgraphs[0].tensors[52].quantization.scale", "buffer 53", "padding"; inside a table, down to the field.
    std::string ownerAt(int64_t offset) const;

    /// -1 for the root.
    int parentOf(int part) const { return parts_[part].parent; }
    bool hasChildren(int part) const { return parts_[part].next > part + 1; }
    /// Ascending.
    std::vector<int> childrenOf(int part) const;
    /// Its own bytes, without its children's.
    Range rangeOf(int part) const;
    /// "scale", "[52]"
    std::string labelOf(int part) const;
    std::string pathOf(int part) const;
    /// A table's type, a text, or a length.
    std::string summaryOf(int part) const;
    /// Those stored in a table; none for any other part.
    std::vector<Field> fieldsOf(int part) const;

private:
    class Builder;

    enum class Form : uint8_t { Table, Vector, Text, Bytes };

    struct Part {
        int64_t begin = 0;
        int64_t end = 0;
        /// Null for an element of a vector.
        const std::string_view* name = nullptr;
        const flat::TableType* table = nullptr;
        int parent = -1;
        /// The first part after its descendants.
        int next = 0;
        /// Of an element, of a buffer, or of an appended file.
        int index = -1;
        Form form = Form::Bytes;
        ByteCategory category = ByteCategory::Structure;
    };

    /// The part's bytes from `begin` on; an earlier part has those before.
    struct Claim {
        int64_t begin = 0;
        int part = 0;
    };

    ModelPtr model_;
    std::vector<Part> parts_;
    /// Ascending and disjoint.
    std::vector<Claim> claims_;
    std::vector<std::string> appendedNames_;
    std::array<int64_t, kByteCategoryCount> totals_{};
};

} // namespace tensorstep
