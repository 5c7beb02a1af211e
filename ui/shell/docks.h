#pragma once

#include "ui/shell/panel_list.h"

#include <QObject>

#include <set>

class QDockWidget;
class QMainWindow;
class QMenu;
class QStackedWidget;

namespace tensorstep::ui {

class CentrePage;

/// The panels around the graph. Those that the user opens are remembered. Those that the program opens are passing:
/// they close with the model, so that the next one does not start among empty panels.
class Docks : public QObject {
    Q_OBJECT

public:
    /// Adds a page to `centre`, for the panel that takes the graph's room.
    Docks(QMainWindow& window, const std::vector<PlacedPanel>& panels, QStackedWidget& centre);

    void addToggles(QMenu& menu);
    /// Starts from the remembered layout, or hides all panels when the path is empty. A reload changes nothing.
    void showFor(const QString& modelPath);
    void bringToFront(const QString& id);
    /// A panel has something to show. Opens its place once for a model, unless the user has closed that.
    void offer(const QString& id);

    bool isOpen(PanelPlace place) const;
    void setOpen(PanelPlace place, bool open);

    /// Gives one panel the whole window, until `leaveCentre`. An unknown id does nothing.
    void maximize(const QString& id);
    void leaveCentre();
    bool isMaximized() const { return !layoutBeforeMaximizing_.isEmpty(); }
    /// Maximizes a passing panel until `takeBack`, unless the user is at work in other panels. Once the user has ended
    /// a loan, there is no other for that model.
    void lend(const QString& id);
    void takeBack();

    void resetLayout();
    /// Closes the passing panels, and saves the rest.
    void rememberLayout();

signals:
    void rearranged();

private:
    struct Entry {
        QDockWidget* dock;
        PlacedPanel placed;
        bool isPassing = false;
    };

    enum class Loan : uint8_t { Possible, Made, Declined };

    Entry* find(const QString& id);
    QDockWidget* firstOpenAt(PanelPlace place) const;
    void open(Entry& entry, bool passing);
    void widen(const Entry& entry);
    void giveUsualSize(PanelPlace place);
    void updateTitleBars();

    QMainWindow* window_;
    QStackedWidget* centre_;
    CentrePage* page_;
    Panel* graph_ = nullptr;
    std::vector<Entry> entries_;
    QString modelPath_;
    /// The places that `offer` no longer opens.
    std::set<PanelPlace> offered_;
    /// The places whose size is still to be set, which Qt allows only once they are open.
    std::set<PanelPlace> unsized_;
    QByteArray layoutBeforeMaximizing_;
    /// The panel in `page_`.
    Entry* centred_ = nullptr;
    Loan loan_ = Loan::Possible;
    bool titleBarsPending_ = false;
};

} // namespace tensorstep::ui
