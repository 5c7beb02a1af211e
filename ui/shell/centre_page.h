#pragma once

#include <QWidget>

#include <functional>

class QLabel;

namespace tensorstep::ui {

/// Holds the panel that has taken the graph's room, under its title and the way back.
class CentrePage : public QWidget {
public:
    explicit CentrePage(const std::function<void()>& leave);

    void hold(QWidget& panel);

private:
    QLabel* title_;
};

} // namespace tensorstep::ui
