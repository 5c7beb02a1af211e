#pragma once

#include <QTimer>
#include <QWidget>

#include <atomic>
#include <memory>

class QProgressBar;

namespace tensorstep::ui {

/// How far work on another thread has come through a folder. Copies share their counts.
class FolderProgress {
public:
    void operator()(int done, int total) const { *counts_ = {done, total}; }

private:
    friend class ProgressRow;
    struct alignas(int64_t) Counts {
        int done = 0;
        int total = 0;
    };

    std::shared_ptr<std::atomic<Counts>> counts_ = std::make_shared<std::atomic<Counts>>();
};

/// A bar with a button that cancels. It is hidden while nothing runs.
class ProgressRow : public QWidget {
public:
    ProgressRow(const QString& id, QAction* cancel);

    void follow(const FolderProgress& progress);
    void stop();

private:
    QProgressBar* bar_;
    QAction* cancel_;
    FolderProgress progress_;
    QTimer poll_;
};

/// Empty when cancelled.
QString askFolder(QWidget* parent, const QString& title, const QString& start);

} // namespace tensorstep::ui
