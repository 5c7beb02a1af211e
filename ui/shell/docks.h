#pragma once

#include "ui/shell/panel_list.h"

#include <QObject>

class QDockWidget;
class QMainWindow;
class QMenu;

namespace tensorstep::ui {

/// The panels around the graph: their default arrangement, the user's, and hiding them while no model is open.
class Docks : public QObject {
    Q_OBJECT

public:
    Docks(QMainWindow& window, const std::vector<PlacedPanel>& panels);

    void addToggles(QMenu& menu) const;
    /// The first time, they appear as the settings remember them.
    void setShown(bool shown);
    void bringToFront(const QString& id);
    void resetLayout();
    void saveLayout() const;

private:
    struct Entry {
        QDockWidget* dock;
        PlacedPanel placed;
    };

    QDockWidget* firstAt(PanelPlace place) const;
    void updateTitleBars();

    QMainWindow* window_;
    std::vector<Entry> entries_;
    bool shown_ = false;
    bool titleBarsPending_ = false;
};

} // namespace tensorstep::ui
