#include "tests/ui_support/window_fixture.h"

#include "ui/framework/theme/theme.h"
#include "ui/shell/banner.h"
#include "ui/shell/docks.h"

#include <QAbstractItemModel>
#include <QAction>
#include <QApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QSettings>
#include <QTimer>

namespace tensorstep::test {
namespace {

/// The offscreen platform warns at every resize, which would bury a failure.
void hidePlatformWarnings()
{
    static const QtMessageHandler kPrint =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
            if (!message.startsWith("This plugin does not support")) {
                kPrint(type, context, message);
            }
        });
}

} // namespace

WindowFixture::WindowFixture(Layout layout)
{
    hidePlatformWarnings();
    QApplication::setOrganizationName("tensorstep");
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, path("settings"));
    qputenv("XDG_DATA_HOME", path("data").toLocal8Bit());
    ui::applyTheme(ui::ThemeMode::Light);
    makeWindow();
    const auto openAll = [this] {
        using enum ui::PanelPlace;
        for (const ui::PanelPlace place : {Left, RightLower, BottomLeft, BottomRight}) {
            window_->docks().setOpen(place, true);
        }
    };
    if (layout == Layout::AllOpen) {
        QObject::connect(&session(), &ui::Session::modelChanged, window_.get(), openAll, Qt::SingleShotConnection);
    }
}

WindowFixture::~WindowFixture() = default;

void WindowFixture::makeWindow()
{
    window_ = std::make_unique<ui::MainWindow>();
    window_->resize(1366, 768);
    window_->show();
    require(QTest::qWaitForWindowActive(window_.get()), "the window did not appear");
}

void WindowFixture::restartApplication()
{
    window_->close();
    window_ = nullptr;
    makeWindow();
}

void WindowFixture::settle() const
{
    int calmTurns = 0;
    const auto calm = [&] {
        calmTurns = window_->isSettled() ? calmTurns + 1 : 0;
        return calmTurns >= 3;
    };
    require(QTest::qWaitFor(calm, 60'000), "the window did not settle");
}

void WindowFixture::open(const QString& file) const
{
    window_->openFile(file);
    settle();
}

void WindowFixture::drop(const QString& file) const
{
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(file)});
    const QPoint centre = window_->rect().center();
    // Qt 6.4 has only the constructor that later releases deprecate.
    QT_IGNORE_DEPRECATIONS(QDragEnterEvent enter(centre, Qt::CopyAction, &data, Qt::LeftButton, Qt::NoModifier);)
    QApplication::sendEvent(window_.get(), &enter);
    QDropEvent dropped(centre, Qt::CopyAction, &data, Qt::LeftButton, Qt::NoModifier);
    QApplication::sendEvent(window_.get(), &dropped);
    settle();
}

void WindowFixture::press(Qt::Key key, Qt::KeyboardModifiers modifiers) const
{
    // A dialog that has closed leaves no window active, and `activateWindow` would not take effect at once.
    QT_IGNORE_DEPRECATIONS(QApplication::setActiveWindow(window_.get());)
    QTest::keyClick(window_->focusWidget() != nullptr ? window_->focusWidget() : window_.get(), key, modifiers);
    settle();
}

QAction& WindowFixture::action(const QString& id) const
{
    return find<QAction>(id);
}

void WindowFixture::trigger(const QString& actionId) const
{
    require(action(actionId).isEnabled(), "the action is disabled: {}", actionId.toStdString());
    action(actionId).trigger();
    settle();
}

void WindowFixture::chooseFileWhenAsked(const QString& file) const
{
    auto* poll = new QTimer(window_.get());
    QObject::connect(poll, &QTimer::timeout, poll, [poll, file] {
        if (auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
            poll->stop();
            dialog->setOption(QFileDialog::DontConfirmOverwrite);
            dialog->findChild<QLineEdit*>("fileNameEdit")->setText(file);
            static_cast<QDialog*>(dialog)->accept();
        }
    });
    poll->start(5);
}

ui::Panel& WindowFixture::panel(const QString& id) const
{
    session().showPanel(id);
    settle();
    return find<ui::Panel>(id);
}

QString WindowFixture::message() const
{
    return window_->banner().message();
}

QString rowText(const QAbstractItemModel& model, int row)
{
    QStringList cells;
    for (int column = 0; column < model.columnCount(); ++column) {
        cells << model.index(row, column).data().toString();
    }
    return cells.join(" | ");
}

} // namespace tensorstep::test
