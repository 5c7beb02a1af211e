#pragma once

#include "core/model/model.h"

#include <QString>

#include <optional>

namespace tensorstep::ui {

struct TableColumn {
    QString title;
    QString tip;
    /// In digits.
    int width = 8;
    /// Sorted by `TableRows::number`.
    bool numeric = false;
    Qt::Alignment alignment = numeric ? Qt::AlignRight : Qt::AlignLeft;
};

/// The items of a table in their natural order. Immutable, so that any thread may sort and filter them.
class TableRows {
public:
    virtual ~TableRows() = default;

    virtual int count() const = 0;
    virtual std::vector<TableColumn> columns() const = 0;
    virtual QString text(int item, int column) const = 0;
    virtual int64_t number(int item, int column) const = 0;
    /// What choosing the item selects, and the reverse.
    virtual std::optional<TensorId> tensorOf(int item) const = 0;
    virtual std::optional<int> itemOf(TensorId id) const = 0;
};

using TableRowsPtr = std::shared_ptr<const TableRows>;

/// Every tensor of every subgraph.
TableRowsPtr tensorRows(ModelPtr model);
TableRowsPtr bufferRows(ModelPtr model);

} // namespace tensorstep::ui
