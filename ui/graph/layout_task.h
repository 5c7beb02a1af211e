#pragma once

#include "ui/framework/session/job.h"
#include "ui/graph/view_settings.h"

#include <QFrame>
#include <QTimer>

class QLabel;
class QProgressBar;
class QPushButton;

namespace tensorstep::ui {

/// Lays a subgraph out in the background. If that takes a while, it appears as a strip with progress and Cancel.
class LayoutTask : public QFrame {
    Q_OBJECT

public:
    explicit LayoutTask(QWidget* parent = nullptr);

    /// Replaces any layout under way.
    void start(const ModelPtr& model, int subgraph, const LayoutSettings& settings);
    void stop();

signals:
    void finished(const tensorstep::layout::ScenePtr& scene);
    void retryRequested();

private:
    void showStopped(const QString& message);

    Job job_;
    QTimer ticker_;
    std::shared_ptr<std::atomic<double>> share_;
    QLabel* message_;
    QProgressBar* bar_;
    QPushButton* button_;
};

} // namespace tensorstep::ui
