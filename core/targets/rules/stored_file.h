#pragma once

#include "core/model/flat/table.h"
#include "core/model/model.h"

namespace tensorstep::targets {

/// What the file says where opening has put something else into the Model, as it does to mend oddities. A target
/// mends nothing. Every call may fail if the file has changed since it was opened.
class StoredFile {
public:
    explicit StoredFile(const Model& model) : model_(model) {}

    int64_t schemaVersion() const { return root().integer("version"); }
    flat::Table tensor(TensorId id) const;
    DataType declaredType(TensorId id) const { return static_cast<DataType>(tensor(id).integer("type")); }
    /// Whether a constant's bytes lie behind the FlatBuffer, or in another file.
    bool isStoredOutside(TensorId id) const;

private:
    flat::Table root() const { return flat::Table::root(model_.bytes, flat::modelType()); }

    const Model& model_;
};

} // namespace tensorstep::targets
