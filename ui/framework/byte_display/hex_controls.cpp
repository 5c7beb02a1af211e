#include "ui/framework/byte_display/hex_controls.h"

#include "ui/framework/byte_display/hex_view.h"
#include "ui/framework/session/session.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QLineEdit>
#include <QToolBar>

namespace tensorstep::ui {

HexControls::HexControls(Session& session, HexView& view, QToolBar& bar, const QString& id, const QString& subject)
    : decimal(makeAction(
          &view,
          {id + "Decimal", QObject::tr("%1 in Decimal").arg(subject), QObject::tr("Show bytes and offsets in decimal")},
          {})),
      copy(makeAction(&view,
                      {id + "Copy", QObject::tr("Copy %1").arg(subject), QObject::tr("Copy the selected bytes"),
                       icon("copy"), QKeySequence::Copy},
                      [&session, &view] {
                          session.attempt([&] {
                              require(view.selection().size() > 0, "Select the bytes to copy first.");
                              QApplication::clipboard()->setText(view.textOf(view.selection()));
                          });
                      }))
{
    auto* offset = new QLineEdit;
    nameControl(offset, id + "Offset", QObject::tr("Go to offset"),
                QObject::tr("An offset such as 4096 or 0x1000, then Enter"));
    offset->setPlaceholderText(QObject::tr("Go to offset"));
    offset->setFixedWidth(offset->fontMetrics().horizontalAdvance("0x0000000000") + 12);
    QObject::connect(offset, &QLineEdit::returnPressed, &view,
                     [&session, &view, offset] { session.attempt([&] { view.goTo(offset->text()); }); });
    decimal->setIconText(QObject::tr("Decimal"));
    decimal->setCheckable(true);
    QObject::connect(decimal, &QAction::toggled, &view, &HexView::setDecimal);
    copy->setShortcutContext(Qt::WidgetShortcut);
    bar.addWidget(offset);
    bar.addActions({decimal, copy});
    view.addActions({copy, decimal});
    view.setContextMenuPolicy(Qt::ActionsContextMenu);
}

} // namespace tensorstep::ui
