#pragma once

#include "core/model/flat/table.h"

#include <flatbuffers/flatbuffers.h>

namespace tensorstep::flat {

/// Writes a FlatBuffer by its schema, innermost parts first.
class Writer {
public:
    /// Stands for something written; 0 is absent.
    using Ref = int64_t;

    struct Entry {
        std::string_view field;
        /// An integer, the bits of a float, or a Ref.
        int64_t value = 0;
    };

    Ref text(std::string_view content) { return builder_.CreateString(content.data(), content.size()).o; }
    /// From the stored bytes of its elements.
    Ref scalars(ByteSpan bytes, int width);
    Ref list(const std::vector<Ref>& items);

    /// A vector of `T`, from numbers of any type.
    template <class T, class Numbers>
    Ref numbers(const Numbers& values)
    {
        const std::vector<T> stored(values.begin(), values.end());
        return scalars({reinterpret_cast<const uint8_t*>(stored.data()), stored.size() * sizeof(T)}, sizeof(T));
    }

    /// A table of the type of `base`, which may be absent. It has the entries, and a copy of every other field that the
    /// schema knows.
    Ref table(const Table& base, const std::vector<Entry>& entries = {});
    Ref table(const TableType& type, const std::vector<Entry>& entries) { return table(Table({}, 0, type), entries); }

    std::vector<uint8_t> finish(Ref root, const char* identifier);

private:
    int64_t copyOf(const Table& table, const Field& field);
    void add(const Field& field, int64_t value);

    flatbuffers::FlatBufferBuilder builder_;
};

/// The bits of a number in a field of floats.
int64_t floatBits(const Field& field, double value);

} // namespace tensorstep::flat
