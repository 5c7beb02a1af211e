#pragma once

#include "ui/framework/session/waiting_dialog.h"
#include "ui/graph/export/picture.h"

class QMenu;

namespace tensorstep::ui {

class GraphView;
class Session;

/// The graph's entries in the Export menu, and Copy as Image. They work in the background.
class ExportActions : public QObject {
public:
    ExportActions(Session& session, GraphView& view);

    void addTo(QMenu& exports, QMenu& edit);
    QAction* copyAction() const { return copy_; }

private:
    enum class Scope : uint8_t { Whole, View, Selection };

    Picture capture(Scope scope) const;
    void showPictureDialog();
    /// Returns false if the user cancelled.
    bool save(Picture picture, const QString& suffix);
    void copy(Picture picture);

    Session* session_;
    GraphView* view_;
    Job job_;
    QAction* copy_ = nullptr;
    WaitingDialog* waiting_;
};

} // namespace tensorstep::ui
