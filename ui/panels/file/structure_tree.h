#pragma once

#include "core/model/byte_map.h"
#include "ui/framework/byte_display/hex_view.h"

#include <QAbstractItemModel>

#include <map>

namespace tensorstep::ui {

/// A file's tables, vectors and fields as a tree. It lists a branch only when the branch is asked for.
class StructureTree : public QAbstractItemModel {
public:
    using QAbstractItemModel::QAbstractItemModel;

    /// Null for none.
    void setMap(std::shared_ptr<const ByteMap> map);
    ByteRange rangeOf(const QModelIndex& index) const;
    /// Of the field or part that owns the byte; invalid for padding.
    QModelIndex indexAt(int64_t offset) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    bool hasChildren(const QModelIndex& parent = {}) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    /// The rows under a part: its fields, and then its parts. An index holds the part that it is under.
    struct Branch {
        std::vector<ByteMap::Field> fields;
        std::vector<int> parts;
    };

    const Branch& branchOf(int part) const;
    QModelIndex indexOf(int part) const;
    /// None for a field.
    std::optional<int> partOf(const QModelIndex& index) const;
    const ByteMap::Field& fieldOf(const QModelIndex& index) const;
    QString textOf(const QModelIndex& index) const;

    std::shared_ptr<const ByteMap> map_;
    mutable std::map<int, Branch> branches_;
};

} // namespace tensorstep::ui
