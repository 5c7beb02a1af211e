#include "ui/framework/panel/panel.h"

#include "ui/framework/session/run_to_value.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"

#include <QAbstractItemView>
#include <QEvent>
#include <QLabel>
#include <QPushButton>
#include <QStackedLayout>
#include <QTimer>
#include <QVBoxLayout>

namespace tensorstep::ui {

Panel::Panel(Session& session, const QString& id, const QString& title)
    : session_(&session),
      pages_(new QStackedLayout(this)),
      body_(new QVBoxLayout),
      hint_(makePlainLabel()),
      runThere_(new QPushButton)
{
    setObjectName(id);
    setWindowTitle(title);
    setAccessibleName(title);
    // Docks can then be made narrow, whatever their controls would like.
    pages_->setSizeConstraint(QLayout::SetNoConstraint);
    setMinimumSize(120, 70);

    auto* content = new QWidget;
    content->setLayout(body_);
    body_->setContentsMargins({});
    body_->setSpacing(0);
    hint_->setAlignment(Qt::AlignCenter);
    hint_->setWordWrap(true);
    hint_->setForegroundRole(QPalette::PlaceholderText);
    nameControl(runThere_, id + "RunThere", tr("Run until it is computed"), tr("Run until this tensor has a value"));
    auto* hintPage = new QWidget;
    hintPage->setAutoFillBackground(true);
    hintPage->setBackgroundRole(QPalette::Base);
    auto* column = new QVBoxLayout(hintPage);
    column->addStretch();
    column->addWidget(hint_);
    column->addWidget(runThere_, 0, Qt::AlignHCenter);
    column->addStretch();
    pages_->addWidget(content);
    pages_->addWidget(hintPage);

    connect(runThere_, &QPushButton::clicked, this, [this] { runUntilComputed(*session_, absent_); });
    connect(session_, &Session::modelChanged, this, [this] {
        forgetModel();
        invalidate();
    });
}

void Panel::addActions(const Menus& /*menus*/) {}

void Panel::restoreState(const QJsonObject& /*state*/) {}

void Panel::invalidate()
{
    outOfDate_ = true;
    scheduleRefresh();
}

void Panel::scheduleRefresh()
{
    if (outOfDate_ && (keptFresh_ || isVisible()) && !std::exchange(scheduled_, true)) {
        QTimer::singleShot(0, this, &Panel::refreshIfNeeded);
    }
}

void Panel::refreshIfNeeded()
{
    scheduled_ = false;
    if (!isAwaitingRefresh()) {
        return;
    }
    outOfDate_ = false;
    if (!session_->model()) {
        showHint(tr("Open a model (Ctrl+O)."));
        return;
    }
    try {
        showBody();
        refresh();
    } catch (const std::exception& error) {
        showHint(toMessage(error.what()));
    }
}

bool Panel::isOnScreen() const
{
    // A dock behind another tab counts as visible, and is moved out of the window.
    // Not visibleRegion(), which is also empty when opaque children fill the panel.
    return isVisible() && window()->rect().intersects(QRect(mapTo(window(), QPoint()), size()));
}

void Panel::takeFocus()
{
    refreshIfNeeded();
    const auto accepts = [](const QWidget* widget) {
        return widget->isVisible() && widget->isEnabled() && (widget->focusPolicy() & Qt::TabFocus) != 0;
    };
    if (focusProxy() != nullptr && focusProxy()->isVisible()) {
        setFocus(Qt::ShortcutFocusReason);
        return;
    }
    QWidget* chosen = nullptr;
    for (QWidget* next = nextInFocusChain(); next != this; next = next->nextInFocusChain()) {
        const auto isView = [](QWidget* widget) { return qobject_cast<QAbstractItemView*>(widget) != nullptr; };
        if (isAncestorOf(next) && accepts(next) && (chosen == nullptr || (isView(next) && !isView(chosen)))) {
            chosen = next;
        }
    }
    (chosen != nullptr ? chosen : pages_->currentWidget())->setFocus(Qt::ShortcutFocusReason);
}

QString Panel::hint() const
{
    return pages_->currentIndex() == 1 ? hint_->text() : QString();
}

void Panel::showHint(const QString& text)
{
    hint_->setText(text);
    runThere_->hide();
    pages_->setCurrentIndex(1);
}

void Panel::showAbsence(const QString& text, TensorId id)
{
    const std::optional<NodeId> producer = pendingProducer(*session_, id);
    if (!producer) {
        showHint(text);
        return;
    }
    absent_ = id;
    hint_->setText(text);
    runThere_->setText(toMenuText(tr("Run Through %1").arg(nodeTitle(*session_->model(), *producer))));
    runThere_->show();
    pages_->setCurrentIndex(1);
}

void Panel::showBody()
{
    pages_->setCurrentIndex(0);
}

void Panel::showEvent(QShowEvent* event)
{
    QWidget::showEvent(event);
    scheduleRefresh();
}

void Panel::resizeEvent(QResizeEvent* event)
{
    QWidget::resizeEvent(event);
    scheduleRefresh();
}

void Panel::changeEvent(QEvent* event)
{
    QWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        invalidate();
    }
}

} // namespace tensorstep::ui
