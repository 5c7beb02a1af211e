#pragma once

#include "core/layout/grouping.h"

#include <QLabel>

namespace tensorstep::ui {

/// Breadcrumbs through the groups around the selection.
class GroupBar : public QLabel {
    Q_OBJECT

public:
    GroupBar();

    void showPath(const layout::Grouping& grouping, int group);

signals:
    /// -1 for the whole graph.
    void picked(int group);
};

} // namespace tensorstep::ui
