#include "ui/graph/group_bar.h"

#include "core/layout/box_text.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

constexpr size_t kGroupCrumbLength = 22;

} // namespace

GroupBar::GroupBar()
{
    nameControl(this, "groupCrumbs", tr("Groups around the selection"),
                tr("Click a group to select it. Backspace in the graph collapses the innermost."));
    setTextFormat(Qt::RichText);
    setContentsMargins(8, 3, 8, 3);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    hide();
    connect(this, &QLabel::linkActivated, this, [this](const QString& group) { emit picked(group.toInt()); });
}

void GroupBar::showPath(const layout::Grouping& grouping, int group)
{
    const auto crumb = [](int number, const QString& plain) {
        return QString("<a href='%1' style='text-decoration:none'>").arg(number) + html::escape(plain) + "</a>";
    };
    QStringList crumbs = {crumb(-1, tr("All"))};
    for (const int outer : grouping.pathTo(group)) {
        crumbs << crumb(outer, toText(layout::shortened(grouping.groups[outer].name, kGroupCrumbLength)));
    }
    if (group < 0) {
        crumbs << html::muted(std::ranges::all_of(grouping.groupOf, [](int around) { return around < 0; })
                                  ? tr("No groups: names do not nest, and nothing repeats")
                                  : tr("Double-click a group to expand it"));
    }
    setText(crumbs.join(group < 0 ? " · " : " › "));
}

} // namespace tensorstep::ui
