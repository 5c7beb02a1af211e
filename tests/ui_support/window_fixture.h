#pragma once

#include "tests/support/errors.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "ui/shell/main_window.h"

#include <QTemporaryDir>

class QAbstractItemModel;
class QAction;

namespace tensorstep::test {

/// A shown main window with settings of its own. Every method that acts waits until the window has settled, and
/// throws, failing the test, when what it looks for is not there.
class WindowFixture {
public:
    /// With `AllOpen`, the first model finds the panels of every place open, as a user may have left them.
    enum class Layout : uint8_t { AllOpen, AsInstalled };

    WindowFixture() : WindowFixture(Layout::AllOpen) {}
    explicit WindowFixture(Layout layout);
    ~WindowFixture();

    ui::MainWindow& window() const { return *window_; }
    ui::Session& session() const { return window_->session(); }
    const Snapshot& snapshot() const { return *session().snapshot(); }
    ui::Selection& selection() const { return session().selection(); }
    /// A path in a scratch folder.
    QString path(const QString& name) const { return folder_.filePath(name); }

    void settle() const;
    void open(const QString& file) const;
    void open(const ModelBuilder& model) const { open(model.save(path("model.tflite"))); }
    /// From resources/samples, such as "shapes_int8.tflite".
    void openSample(const QString& name) const { open(sourcePath("resources/samples/" + name)); }
    void drop(const QString& file) const;
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = Qt::NoModifier) const;
    QAction& action(const QString& id) const;
    void trigger(const QString& actionId) const;
    /// Closes the window, and shows a new one with the same settings and workspaces.
    void restartApplication();
    /// Answers the next file dialog with this path.
    void chooseFileWhenAsked(const QString& file) const;

    /// Brings it to the front.
    ui::Panel& panel(const QString& id) const;
    /// The banner's error or notice.
    QString message() const;

    template <class T>
    T& find(const QString& objectName) const
    {
        T* child = window_->findChild<T*>(objectName);
        require(child != nullptr, "the window has no such child: {}", objectName.toStdString());
        return *child;
    }

private:
    void makeWindow();

    QTemporaryDir folder_;
    std::unique_ptr<ui::MainWindow> window_;
};

/// A row's cells, joined by " | ".
QString rowText(const QAbstractItemModel& model, int row);

} // namespace tensorstep::test
