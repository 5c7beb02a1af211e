#pragma once

#include "core/analysis/profile/profile.h"

#include <QTreeView>

namespace tensorstep::ui {

class RowModel;

/// The rows of a profile, greatest first by one metric. Column n + 1 is metric n.
class ProfileTable : public QTreeView {
public:
    struct Content {
        ModelPtr model;
        std::shared_ptr<const Profile> profile;
        bool byOperator = true;
        int metric = 0;

        bool operator==(const Content&) const = default;
    };

    ProfileTable();

    void setContent(const Content& content);
    /// Null when there is none.
    const ProfileRow* currentRow() const;
    /// Makes the row of this node, or of its operator, the current one.
    void point(std::optional<NodeId> node);

private:
    QVariant cell(int row, int column, int role) const;
    QString titleOf(const ProfileRow& row) const;

    RowModel* rows_;
    Content content_;
    std::vector<const ProfileRow*> sorted_;
};

} // namespace tensorstep::ui
