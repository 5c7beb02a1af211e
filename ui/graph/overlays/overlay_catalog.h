#pragma once

#include "ui/graph/overlays/overlay.h"

#include <QObject>

namespace tensorstep::ui {

/// The overlays that a window offers, and the chosen one. Panels whose overlay shows their own results add it here.
class OverlayCatalog : public QObject {
    Q_OBJECT

public:
    explicit OverlayCatalog(QObject* owner) : QObject(owner), sources_(standardOverlays()) {}

    const std::vector<OverlaySource>& sources() const { return sources_; }
    const OverlaySource& chosen() const { return sources_[chosen_]; }
    /// Adds a source, or replaces the one with its id.
    void offer(OverlaySource source);
    void withdraw(const QString& id);
    /// Ignores an unknown id.
    void choose(const QString& id);

signals:
    void changed();

private:
    size_t indexOf(const QString& id) const;

    std::vector<OverlaySource> sources_;
    size_t chosen_ = 0;
};

} // namespace tensorstep::ui
