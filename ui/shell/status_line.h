#pragma once

#include <QStatusBar>

class QLabel;
class QSlider;
class QToolButton;

namespace tensorstep::ui {

class Session;

/// Where the execution stands, the timeline, and the counts of Flex and null nodes.
class StatusLine : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusLine(Session& session);

private:
    void showPosition();
    void showCounts();
    void scrubTo(int position);

    Session* session_;
    QLabel* position_;
    QSlider* timeline_;
    QLabel* step_;
    QToolButton* counts_;
};

} // namespace tensorstep::ui
