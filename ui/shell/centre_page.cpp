#include "ui/shell/centre_page.h"

#include "ui/framework/widgets/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace tensorstep::ui {

CentrePage::CentrePage(const std::function<void()>& leave) : title_(makePlainLabel())
{
    QFont bold = font();
    bold.setBold(true);
    title_->setFont(bold);
    auto* button = new QToolButton;
    button->setText(tr("Show the Graph (F12)"));
    nameControl(button, "leaveCentre", button->text(), tr("Put the panels where they were"));
    button->setAutoRaise(true);
    connect(button, &QToolButton::clicked, this, leave);

    auto* header = new QHBoxLayout;
    header->setContentsMargins(8, 2, 4, 2);
    header->addWidget(title_, 1);
    header->addWidget(button);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(header);
}

void CentrePage::hold(QWidget& panel)
{
    title_->setText(panel.windowTitle());
    static_cast<QVBoxLayout*>(layout())->addWidget(&panel, 1);
    panel.show();
}

} // namespace tensorstep::ui
