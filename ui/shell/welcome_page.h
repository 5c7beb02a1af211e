#pragma once

#include <QWidget>

class QVBoxLayout;

namespace tensorstep::ui {

class FileActions;

/// What the window shows without a model: how to open one, the samples, and recent files.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    explicit WelcomePage(FileActions& files);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QVBoxLayout* makeSamples();

    FileActions* files_;
    QVBoxLayout* recent_;
};

} // namespace tensorstep::ui
